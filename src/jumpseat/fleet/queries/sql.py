"""Every query, in SQL that both DuckDB and Spark accept. Values are always `:parameters`.

The rollups read `events`, and all other queries read the rollups. Rollups of separate files can
simply be concatenated, since each query aggregates them again. All sums are of integers, and every
ordering breaks its ties, so the engines agree exactly.
"""

from jumpseat.fleet.events.columns import REASON_BITS

MINUTE_MS, HOUR_MS, DAY_MS = 60_000, 3_600_000, 86_400_000
BY_MINUTE_MS, BY_HOUR_MS = 2 * HOUR_MS, 8 * DAY_MS  # the greatest age for each resolution
COUNTS = ("answers", "flagged", "declined_answers", *REASON_BITS)

_GROUP_KEYS = f"""
    asked_ms - asked_ms % case
        when asked_ms >= :now - {BY_MINUTE_MS} then {MINUTE_MS}
        when asked_ms >= :now - {BY_HOUR_MS} then {HOUR_MS} else {DAY_MS} end as slot_ms,
    coalesce(release, '') as release, coalesce(device_group, '') as device_group"""
_ROUNDED_LATENCY = ", ".join(  # to two significant digits
    f"if(latency_ms < {100 * step}, latency_ms + {step // 2} - (latency_ms + {step // 2}) % {step}"
    for step in (1, 10, 100, 1000)
)
_REASON_COUNTS = ", ".join(
    f"count(*) filter (where (reasons & {bit}) <> 0) as {name}" for name, bit in REASON_BITS.items()
)
# A later verdict on an answer that was already flagged adds its reason, but no flag. The two kinds
# of row are selected separately, so that the scan can skip the text of unflagged answers.
_FLAG_EVENTS = """
    select * from events where flagged
    union all select * from events where not flagged and not is_answer"""

ROLLUPS = {
    "tallies": f"""
        select {_GROUP_KEYS}, coalesce(hardware, '') as hardware,
            count(*) filter (where is_answer) as answers,
            count(*) filter (where flagged) as flagged,
            count(*) filter (where declined) as declined_answers, {_REASON_COUNTS}
        from events group by 1, 2, 3, 4""",
    "latencies": f"""
        select {_GROUP_KEYS}, {_ROUNDED_LATENCY}, 100000)))) as latency, count(*) as answers
        from events where latency_ms is not null group by 1, 2, 3, 4""",
    "flags": f"""
        select question, release, answer, if(origin = 'approved', null, passage) as passage,
            section, page, coalesce(origin = 'approved', false) as is_approved,
            count(*) filter (where flagged) as times,
            count(*) filter (where declined) as refusals,
            bit_or(coalesce(reasons, 0)) as reasons, max(asked_ms) as last_ms
        from ({_FLAG_EVENTS}) as c where question is not null group by 1, 2, 3, 4, 5, 6, 7""",
    # The commonest questions on each release, flagged or not. The rest are too many to keep.
    "asked": """
        select release, question, times from (
            select *, row_number() over (
                partition by release order by times desc, question) as place
            from (
                select release, question, count(*) as times
                from events where is_answer and question is not null group by 1, 2) as counted
            ) as ranked
        where place <= 200""",
    # The three devices with most flags in each cohort. A row for every device would be larger
    # than all the other rollups.
    "top_devices": """
        select release, device_group, hardware, device, flagged from (
            select *, row_number() over (
                partition by release, device_group, hardware order by flagged desc, device) as place
            from (
                select release, device_group, hardware, device, count(*) as flagged
                from events where flagged group by 1, 2, 3, 4) as counted) as ranked
        where place <= 3""",
}


def _filter_rollup(rollup: str) -> str:
    return f"""
        select *, slot_ms - slot_ms % :step as slot, case :split
            when 'release' then release when 'group' then device_group else '' end as part
        from {rollup}
        where slot_ms >= :since and :release in ('', release) and :group in ('', device_group)"""


_SUMS = ", ".join(f"cast(sum({name}) as bigint) as {name}" for name in COUNTS)
METRICS = f"""
    with counted as (
        select slot, part, {_SUMS} from ({_filter_rollup("tallies")}) as t group by 1, 2),
    spread as (
        select slot, part, latency, sum(answers) as here
        from ({_filter_rollup("latencies")}) as l group by 1, 2, 3),
    ranked as (
        select *, sum(here) over (partition by slot, part order by latency) as within,
            sum(here) over (partition by slot, part) as total
        from spread),
    ranks as (
        select slot, part, min(latency) filter (where 2 * within >= total) as median_ms,
            min(latency) filter (where 20 * within >= 19 * total) as p95_ms
        from ranked group by 1, 2)
    select * from counted left join ranks using (slot, part) order by slot, part"""

# A cohort is the devices that share a release, a group and hardware.
COHORTS = """
    select release, device_group, hardware, cast(sum(answers) as bigint) as answers,
        cast(sum(flagged) as bigint) as flagged
    from tallies group by 1, 2, 3 order by 1, 2, 3"""

TOP_DEVICES = """
    select release, device_group, hardware, device, cast(sum(flagged) as bigint) as flagged
    from top_devices group by 1, 2, 3, 4
    order by 1 nulls last, 2 nulls last, 3 nulls last, 4 nulls last"""

# The most frequent questions and the newest, each with the latest answer that it got.
QUESTIONS = """
    with counted as (
        select question, cast(sum(times) as bigint) as times,
            cast(sum(refusals) as bigint) as refusals, bit_or(reasons) as reasons,
            max(last_ms) as last_ms
        from flags group by 1 having sum(flags.times) > 0),
    chosen as (
        (select * from counted order by times desc, last_ms desc, question limit :frequent)
        union (select * from counted order by last_ms desc, question limit :newest)),
    answered as (
        select chosen.*, release, answer, passage, section, page, row_number() over (
            partition by chosen.question order by release nulls last, answer nulls last,
                passage nulls last, section nulls last, page nulls last) as place
        from chosen join flags
            on chosen.question = flags.question and chosen.last_ms = flags.last_ms)
    select question, times, refusals, reasons, last_ms, release, answer, passage, section, page
    from answered where place = 1 order by times desc, last_ms desc, question"""

# The parameters are those of `products.EventScope`.
_OF_PRODUCT = "(instr(:releases, concat(' ', coalesce(release, ''), ' ')) > 0) = :listed"

# The same for one product, with a row for each release on which a question was flagged.
QUEUE = f"""
    with own as (select * from flags where {_OF_PRODUCT}),
    counted as (
        select question, sum(times) as times, max(last_ms) as last_ms
        from own group by 1 having sum(own.times) > 0),
    chosen as (
        (select question from counted order by times desc, last_ms desc, question limit :frequent)
        union (select question from counted order by last_ms desc, question limit :newest)),
    summed as (
        select question, coalesce(release, '') as version, cast(sum(times) as bigint) as times,
            cast(sum(refusals) as bigint) as refusals, bit_or(reasons) as reasons,
            max(last_ms) as last_ms
        from own where question in (select question from chosen) group by 1, 2),
    answered as (
        select summed.*, release, answer, passage, section, page, is_approved, row_number() over (
            partition by summed.question, version order by answer nulls last, passage nulls last,
                section nulls last, page nulls last, is_approved) as place
        from summed join own on summed.question = own.question and summed.last_ms = own.last_ms
            and version = coalesce(own.release, ''))
    select question, times, refusals, reasons, last_ms, release, answer, passage, section, page,
        is_approved
    from answered where place = 1 order by times desc, last_ms desc, question, version"""

MOST_ASKED = f"""
    select question, cast(sum(times) as bigint) as times from asked where {_OF_PRODUCT}
    group by 1 order by 2 desc, 1 limit 200"""
