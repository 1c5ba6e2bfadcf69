"""A scripted agent: `python -m address_review_comments_mock.agent SCRIPT.json`.

It is a real ACP process with no model. It starts the MCP server that it is given, and calls it.
It uses the standard library alone, so that it starts quickly.

    {
      "threads": {
        "PRRT_1": [
          [{"write": "a.py", "text": "fixed\\n"}, {"propose": {"draft_reply": "Fixed."}}],
          [{"propose": {"draft_reply": "Reworded: {instructions}"}}]
        ],
        "*": [[{"propose": {}}]]
      }
    }

`threads` maps the id in a prompt's `Thread ID:` line to a list of turns; `TASK` is for the user's
tasks, `CHECK` for failing checks, and `*` for any other prompt. Each prompt about a thread plays
its next turn, and the last turn repeats. A turn is a list of steps.
In every string, `{thread_id}` stands for the id, and `{instructions}` for the text
between the prompt's lines `<instructions>` and `</instructions>`. A prompt with such lines and a
draft plays the turns of `ID revised`, where the script has that key.

    {"say": TEXT}, {"think": TEXT}
    {"write": PATH, "text": TEXT}             paths are relative to the session's folder
    {"append": PATH, "text": TEXT}
    {"replace": PATH, "old": TEXT, "new": TEXT}   the first match; the call fails without one
    {"delete": PATH}
    {"run": SHELL COMMAND}
    {"leave_running": SHELL COMMAND}          starts it, and goes on
    {"ask": SHELL COMMAND, "then": [STEP]}    asks permission; plays `then`, or else `else`;
                                              in place of the command, any ACP `toolCall` object
    {"usage": TOKENS, "size": 200000, "cost": DOLLARS}    reports the context in use
    {"pause": SECONDS}                        session/cancel ends this, and `wait_for`
    {"wait_for": PATH}
    {"propose": {ARGUMENTS}, "via": "cli"}    calls github_review_checkpoint, or else its CLI twin;
                                              `thread_id`, `analysis`, `draft_reply` and
                                              `recommended_action` have defaults; null omits one;
                                              plays `else` if the call is refused
    {"fail": MESSAGE, "code": -32603}         answers the prompt with an error
    {"stop": REASON}                          ends the turn with that stop reason
    {"die": EXIT STATUS}
    {"hang": true}                            ignores session/cancel, end of input and SIGTERM
    {"garbage": TEXT, "times": 1}             lines on stdout that are not ACP
    {"stderr": TEXT, "times": 1}

Beside `threads`, all optional:

    "start": [STEP]   played before session/new is answered
    "refused": [STEP] played for a prompt that says that a refusal ended the turn
    "via": "cli"      never start the MCP server, and propose through the CLI twin
    "name": TEXT      agentInfo.name, in place of `scripted-agent`
    "state": PATH     counts the turns played, so that a restarted agent goes on from there
    "log": PATH       gets one JSON object a line, each with `pid` and an `event`:
                      `start` (cwd, env, argv), `prompt` (thread_id, text),
                      `refused` (thread_id, text), `result` (thread_id, ok, text),
                      `ran` (command, status, text), `left` (child),
                      `permission` (option: the id chosen, or null)

`state` and `log` are relative to the script, and several agents may share them. The script is read
again for each prompt.
"""
