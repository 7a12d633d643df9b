"""Everything that a guide says in words of its own."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Phrases:
    not_in_manual: str
    not_heard: str
    too_long: str
    not_understood: str
    say_next: str
    nothing_more: str
    nothing_asked: str
    nothing_new: str
    sorry: str  # that an answer did not help
    new_release: str
    updated: str  # the same, where there are no changes to hear
    an_extra: str
    needs: str  # an extra, by name
    only_for: str  # a variant

    def fixed(self) -> list[str]:
        return [phrase for phrase in vars(self).values() if "{}" not in phrase]


PHRASES = {
    "en": Phrases(
        not_in_manual="I could not find that in the manual.",
        not_heard="I did not hear a question.",
        too_long="That question was too long. Please ask one thing at a time.",
        not_understood="I could not make out that question.",
        say_next="Say next for more.",
        nothing_more="That is all the manual says about it.",
        nothing_asked="Ask me something about the manual first.",
        nothing_new="I know of no changes to the manual.",
        sorry="Sorry about that. Try asking in other words.",
        new_release="Your guide has been updated. To hear the changes, ask me what is new.",
        updated="Your guide has been updated.",
        an_extra="This is an optional extra.",
        needs="This needs {}.",
        only_for="For {} only:",
    ),
    "de": Phrases(
        not_in_manual="Das habe ich in der Anleitung nicht gefunden.",
        not_heard="Ich habe keine Frage gehört.",
        too_long="Die Frage war zu lang. Bitte fragen Sie eins nach dem anderen.",
        not_understood="Die Frage habe ich nicht verstanden.",
        say_next="Für mehr sagen Sie: weiter.",
        nothing_more="Mehr steht dazu nicht in der Anleitung.",
        nothing_asked="Fragen Sie mich zuerst etwas zur Anleitung.",
        nothing_new="Mir sind keine Änderungen der Anleitung bekannt.",
        sorry="Das tut mir leid. Fragen Sie bitte mit anderen Worten.",
        new_release="Ihre Anleitung wurde aktualisiert. Fragen Sie mich, was neu ist.",
        updated="Ihre Anleitung wurde aktualisiert.",
        an_extra="Das ist eine Sonderausstattung.",
        needs="Das erfordert {}.",
        only_for="Nur für {}:",
    ),
    "zh": Phrases(
        not_in_manual="我在手册中没有找到相关内容。",
        not_heard="我没有听到问题。",
        too_long="问题太长了，请一次只问一件事。",
        not_understood="我没有听懂这个问题。",
        say_next="要听更多，请说“下一步”。",
        nothing_more="手册中的相关内容就是这些。",
        nothing_asked="请先问我一个关于手册的问题。",
        nothing_new="据我所知，手册没有变化。",
        sorry="抱歉，请换一种说法再问一次。",
        new_release="指南已更新。您可以问我有什么新变化。",
        updated="指南已更新。",
        an_extra="这是选装配置。",
        needs="这需要{}。",
        only_for="仅适用于{}：",
    ),
}
