"""What the workflows must never do, since they run or publish strangers' work."""

import pytest

from tests.helpers import ROOT

yaml = pytest.importorskip("yaml")
WORKFLOWS = ROOT / ".github/workflows"


def test_an_entry_runs_with_the_base_harness_and_no_privilege():
    text = (WORKFLOWS / "entries.yml").read_text()
    workflow = yaml.safe_load(text)
    # YAML reads the key `on` as a boolean.
    assert workflow[True].keys() == {"pull_request"}
    assert workflow["permissions"] == {"contents": "read"}
    assert not any("permissions" in job for job in workflow["jobs"].values())
    text += (ROOT / ".github/actions/install/action.yml").read_text()
    assert not any(word in text for word in ("secrets.", "actions/cache", "cache:", "artifact"))
    steps = [step for job in workflow["jobs"].values() for step in job["steps"]]
    checkouts = [step["with"] for step in steps if "checkout" in step.get("uses", "")]
    assert not any(checkout["persist-credentials"] for checkout in checkouts)
    assert "base.sha" in workflow["jobs"]["verify"]["steps"][0]["with"]["ref"]


def test_no_job_that_publishes_installs_an_entry():
    jobs = yaml.safe_load((WORKFLOWS / "leaderboard.yml").read_text())["jobs"]
    scripts = [step.get("run", "") for job in jobs.values() for step in job["steps"]]
    assert not any("pip" in script or "requirements" in script for script in scripts)
