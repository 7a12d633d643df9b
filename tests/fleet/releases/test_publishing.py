import pytest
from support.fleet import tiny_bundle, validated

from jumpseat.errors import JumpseatError
from jumpseat.fleet.releases import publishing


def test_only_a_whole_bundle_with_a_passing_report_of_its_own_is_published(rig):
    def refused(words):
        with pytest.raises(JumpseatError, match=words):
            publishing.publish(rig.fleet, bundle, "1", "ann")

    bundle = validated(tiny_bundle(rig.folder / "bundle", "1"), passed=False)
    refused("no passing validation report")
    earlier = tiny_bundle(rig.folder / "earlier", "0") / "validation-host.json"
    earlier.replace(bundle / earlier.name)
    refused("no passing validation report")
    validated(bundle)
    rig.fleet.configure(require=["pi5"])
    refused("--device pi5")
    publishing.publish(rig.fleet, validated(bundle, "pi5"), "1", "ann")
    (release,) = rig.view("overview")["releases"]
    assert (release["by"], [v["device"] for v in release["validations"]]) == (
        "ann",
        ["host", "pi5"],
    )
    validated(tiny_bundle(bundle, "other"), "pi5")
    refused("exists, with other content")
    next(bundle.glob("passages-*")).write_text("OTHER")
    refused("damaged")
