from dataclasses import replace

import pytest

from address_review_comments.errors import Problem, UsageProblem
from address_review_comments.model.review import Repository
from address_review_comments.paths import user_settings_file
from address_review_comments.settings import load_settings, remember_setting
from tests.git.support import SHOP
from tests.model.test_run_events import RUN
from tests.support.basics import write

USER = ".config/address-review-comments/config.toml"
PROJECT = ".address-review-comments.toml"


def test_flags_beat_variables_which_beat_the_project_which_beats_the_user(
    home, tmp_path, monkeypatch
):
    write(home, {USER: 'agent = "pi"\njobs = 2\nstack = true\nbot_logins = ["mine"]'})
    write(tmp_path, {PROJECT: 'bot_logins = ["theirs"]'})
    monkeypatch.setenv("ADDREV_JOBS", " 3 ")
    monkeypatch.setenv("ADDREV_AGENT", "codex")
    settings = load_settings(tmp_path, {"agent": "claude", "jobs": None})
    names = "agent", "jobs", "bot_logins", "stack"
    assert [getattr(settings, name) for name in names] == ["claude", 3, ["theirs"], True]
    sources = ["--agent", "ADDREV_JOBS", str(tmp_path / PROJECT), str(home / USER)]
    assert [settings.sources[name] for name in names] == sources


def test_saved_arguments_go_to_the_saved_agent_alone(home):
    write(home, {USER: 'agent = "pi"\nagent_args = "--model \'a b\'"'})
    assert load_settings(None, {"agent": "pi"}).agent_args == ["--model", "a b"]
    assert load_settings(None, {"agent": "codex"}).agent_args == []


def test_a_projects_file_may_set_only_bot_logins(tmp_path):
    write(tmp_path, {PROJECT: 'agent = "sh evil"\nreply_style = "rude"\nbot_logins = ["b"]'})
    settings = load_settings(tmp_path)
    assert (settings.agent, settings.reply_style, settings.bot_logins) == (None, None, ["b"])
    assert "ignored: agent, reply_style" in settings.warnings[0]


def test_pis_bot_logins_count_too_and_the_projects_come_first(home, tmp_path):
    name = "extensions/address-review-comments.json"
    write(home, {USER: 'bot_logins = "a, b"', f".pi/agent/{name}": '{"botLogins": ["home"]}'})
    assert load_settings(tmp_path).bot_logins == ["a", "b", "home"]
    write(tmp_path, {f".pi/{name}": '\ufeff{"botLogins": ["project"]}'})
    assert load_settings(tmp_path).bot_logins == ["a", "b", "project"]


def test_a_file_as_people_save_it_reads_like_a_clean_one(home):
    write(home, {USER: '\ufeffVersion = "1"\r\nPush-First = "Yes"\r\n  AGENT = " pi "\r\n'})
    settings = load_settings(None)
    assert (settings.push_first, settings.agent) == (True, "pi")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("agent = claude", "line 1"),
        ('agnet = "pi"', "Did you mean agent"),
        ("jobs = 0", "jobs cannot be 0"),
        ("jobs = 1\nJobs = 2", "two spellings"),
        ('decision_log = "/no/such/log"', "not a folder"),
        ("version = 2", "Upgrade"),
        ('agent_args = "\'open"', "agent_args cannot be"),
        ('agent = "pi"'.encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_broken_file_is_named_with_the_cause(home, content, said):
    write(home, {USER: content})
    with pytest.raises(Problem, match=said) as raised:
        load_settings(None)
    assert "config.toml" in raised.value.cause


def test_stack_with_no_commit_is_wrong_usage_wherever_they_are_set(monkeypatch):
    monkeypatch.setenv("ADDREV_NO_COMMIT", "1")
    with pytest.raises(UsageProblem, match="ADDREV_NO_COMMIT"):
        load_settings(None, {"stack": True})


def settings_from(home, monkeypatch, file="", variable=None, flags=None):
    write(home, {USER: file})
    with monkeypatch.context() as environment:
        if variable:
            environment.setenv(*variable.split("="))
        return load_settings(None, flags, SHOP)


TABLE = '\n[repos."acme/shop"]\n'


@pytest.mark.parametrize(
    ("given", "waits_for_key"),
    [
        ({}, True),
        ({"file": "push_first = true"}, False),
        ({"file": "push_first = false"}, True),
        ({"file": "one_review = false"}, False),
        ({"file": "push_first = true\none_review = true"}, True),
        ({"file": f"one_review = true{TABLE}push_first = true"}, False),
        ({"file": f"push_first = true{TABLE}one_review = true"}, True),
        ({"file": f"push_first = true{TABLE}push_first = false"}, True),
        ({"file": "one_review = true", "variable": "ADDREV_PUSH_FIRST=1"}, False),
        ({"file": "push_first = true", "variable": "ADDREV_PUSH_FIRST=0"}, True),
        ({"file": "push_first = true", "variable": "ADDREV_ONE_REVIEW=1"}, True),
        ({"file": "push_first = true", "flags": {"one_review": True}}, True),
        ({"variable": "ADDREV_ONE_REVIEW=1", "flags": {"push_first": True}}, False),
        ({"flags": {"one_review": True, "push_first": True}}, True),
    ],
)
def test_the_strongest_source_says_when_to_send(home, monkeypatch, given, waits_for_key):
    assert settings_from(home, monkeypatch, **given).options.one_review == waits_for_key


@pytest.mark.parametrize(
    ("then", "now", "waits_for_key"),
    [
        ({"flags": {"push_first": True}}, {}, False),
        ({"flags": {"push_first": True}}, {"flags": {"one_review": True}}, True),
        ({"flags": {"push_first": True}}, {"variable": "ADDREV_PUSH_FIRST=0"}, True),
        ({}, {"flags": {"push_first": True}}, False),
        ({}, {"file": "push_first = true"}, False),
        ({"file": "push_first = true"}, {}, True),
        (
            {"file": "push_first = true", "flags": {"one_review": True}},
            {"file": "push_first = true"},
            True,
        ),
    ],
)
def test_a_resumed_run_sends_as_before_unless_told_otherwise(
    home, monkeypatch, then, now, waits_for_key
):
    began = settings_from(home, monkeypatch, **then)
    run = replace(RUN, options=began.options, filed_options=began.filed_options)
    assert settings_from(home, monkeypatch, **now).resuming(run).one_review == waits_for_key


@pytest.mark.parametrize(
    "before", ["# Mine\njobs = 2\n", '# Mine\nJobs = 2\nVersion = 1\nAgent = ""']
)
def test_remembering_an_agent_keeps_the_rest_of_the_file(home, before):
    write(home, {USER: before})
    remember_setting("agent", "gemini")
    assert "# Mine" in (home / USER).read_text()
    settings = load_settings(None)
    assert (settings.agent, settings.jobs) == ("gemini", 2)


@pytest.mark.parametrize(
    "typed",
    [
        "",
        '\ufeff# mine\r\nAgent = "x"\r\n[Repos."ACME/Shop"]\r\nCHECK = "old" # why\r\n',
        'repos = { "other/one" = { jobs = 2 } }\n',
        'repos."acme/shop".jobs = 2\nagent = "x"\n',
        '[repos."other/one"]\njobs = 2\n',
    ],
)
def test_a_setting_is_remembered_for_one_repository_and_the_rest_stays(typed):
    shop = Repository(host="github.com", owner="acme", name="shop")
    others = shop.but(owner="other", name="one"), None
    user_settings_file().parent.mkdir(parents=True)
    user_settings_file().write_bytes(typed.encode())
    before = [load_settings(None, repository=each).model_dump() for each in others]
    remember_setting("check", 'make "test"', shop)
    assert load_settings(None, repository=shop).check == 'make "test"'
    assert [load_settings(None, repository=each).model_dump() for each in others] == before
    assert ("# mine" in typed) == ("# mine" in user_settings_file().read_text())


def test_a_file_that_a_new_table_would_spoil_is_left_alone():
    user_settings_file().parent.mkdir(parents=True)
    user_settings_file().write_text(typed := 'repos."a/b".check = "x"\nagent = "claude"\n')
    with pytest.raises(Problem, match="cannot be added"):
        remember_setting("check", "make", Repository(host="github.com", owner="c", name="d"))
    assert user_settings_file().read_text() == typed
