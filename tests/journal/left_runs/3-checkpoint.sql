BEGIN TRANSACTION;
CREATE TABLE clones (
    repository TEXT PRIMARY KEY,
    checkout TEXT NOT NULL
);
CREATE TABLE first_touches (
    conversation TEXT NOT NULL,
    checkout TEXT NOT NULL,
    base TEXT NOT NULL,
    last_seen REAL NOT NULL,
    PRIMARY KEY (conversation, checkout)
);
CREATE TABLE inboxes (
    scope TEXT PRIMARY KEY,
    data TEXT NOT NULL
);
CREATE TABLE local_reviews (
    id TEXT PRIMARY KEY,
    state TEXT NOT NULL,
    created_at REAL NOT NULL,
    data TEXT NOT NULL
);
CREATE TABLE records (
    pull_request TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    -- Grows with every write, so that another process can ask what is new.
    revision INTEGER NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (pull_request, thread_id)
);
INSERT INTO "records" VALUES('github.com/acme/shop#42','PRRT_3',6,'{"item": {"id": "PRRT_3", "is_resolved": false, "is_outdated": false, "path": "app.py", "diff_hunk": "@@ -1,1 +1,1 @@\n-before\n+after", "current_start_line": 1, "current_end_line": 1, "comments": [{"body": "This is wrong.", "author": "reviewer", "author_is_bot": false, "id": "PRRC_4", "url": "https://github.com/acme/shop/pull/42#discussion_r2147483652", "created_at": "2026-12-31T11:36:07Z", "edited_at": "", "author_is_trusted": true, "had_footer": false, "raw_body": null, "review_state": null, "is_minimized": false, "author_id": "User_reviewer", "co_author": "reviewer <62759472+reviewer@users.noreply.github.com>"}], "original_start_line": null, "original_end_line": 1, "original_commit": "2348e0097bb150cedc2b653c4025daed0fd9411d", "diff_side": "RIGHT", "start_diff_side": null, "is_file_level": false, "can_reply": true, "can_resolve": true, "severity": "unrated", "same_lines_as": [], "kind": "thread", "is_reopened": false, "resolved_by": null, "has_thread": true}, "position": 0, "state": "approved", "is_listed": true, "message": null, "cautions": [], "doubts": [], "is_cleared": false, "read_ids": ["PRRC_4"], "is_taken_up": false, "user_is": null, "applies_suggestion": null, "lead": null, "revision": null, "turn": null, "draft": {"proposal": {"analysis": "The reviewer is right.", "reply": "Reply one.", "recommended_action": "resolve", "commit_message": "Add one", "follow_up": null, "also_answers": [], "question": null, "relies_on": [], "description": null}, "turn": {"agent": "scripted-agent", "worker": "b9471185719c40518169c8b0a1f30516", "submitted": {"analysis": "The reviewer is right.", "reply": "Reply one.", "recommended_action": "resolve", "commit_message": "Add one", "follow_up": null, "also_answers": [], "question": null, "relies_on": [], "description": null}, "commands": [], "in_host": null}, "source": "agent"}, "change": {"old": "ffb0f88c4da318834e6965144900f32f03049a83", "new": "65ea962cfbd13602bbf1a7ff303d83c94f79ab6c", "made_at": 1798716969.9327543, "commit": "0af581f5192111c452a53e9b4608e71ad06e9301", "ref": "refs/address-review-comments/drafts/42-c566/0af581f519", "update": null}, "grounds": {"drafts": [], "commits": []}, "check": null, "may_send_check_back": true, "instructions": [], "typed_reply": null, "typed_message": null, "code_edits": [], "editing": null, "decision": {"action": "resolve", "instructions": null, "is_delivered": false}, "approved_diff": "aee6c50fc4142ecc439129c0be4d192b110fff4d5807fb0e8a1c8a92fba2190e", "pushing": null, "commit": null, "committed": null, "patch": null, "issue_request": null, "issue_number": null, "reply_id": null, "reply_url": null}');
INSERT INTO "records" VALUES('github.com/acme/shop#42','PRRT_5',8,'{"item": {"id": "PRRT_5", "is_resolved": false, "is_outdated": false, "path": "app.py", "diff_hunk": "@@ -1,1 +1,1 @@\n-before\n+after", "current_start_line": 11, "current_end_line": 11, "comments": [{"body": "This is wrong.", "author": "reviewer", "author_is_bot": false, "id": "PRRC_6", "url": "https://github.com/acme/shop/pull/42#discussion_r2147483654", "created_at": "2026-12-31T11:36:07Z", "edited_at": "", "author_is_trusted": true, "had_footer": false, "raw_body": null, "review_state": null, "is_minimized": false, "author_id": "User_reviewer", "co_author": "reviewer <62759472+reviewer@users.noreply.github.com>"}], "original_start_line": null, "original_end_line": 11, "original_commit": "2348e0097bb150cedc2b653c4025daed0fd9411d", "diff_side": "RIGHT", "start_diff_side": null, "is_file_level": false, "can_reply": true, "can_resolve": true, "severity": "unrated", "same_lines_as": [], "kind": "thread", "is_reopened": false, "resolved_by": null, "has_thread": true}, "position": 1, "state": "proposed", "is_listed": true, "message": null, "cautions": [], "doubts": [], "is_cleared": false, "read_ids": [], "is_taken_up": false, "user_is": null, "applies_suggestion": null, "lead": null, "revision": null, "turn": null, "draft": {"proposal": {"analysis": "The reviewer is right.", "reply": "Reply two.", "recommended_action": "resolve", "commit_message": "Add two", "follow_up": null, "also_answers": [], "question": null, "relies_on": [], "description": null}, "turn": {"agent": "scripted-agent", "worker": "b9471185719c40518169c8b0a1f30516", "submitted": {"analysis": "The reviewer is right.", "reply": "Reply two.", "recommended_action": "resolve", "commit_message": "Add two", "follow_up": null, "also_answers": [], "question": null, "relies_on": [], "description": null}, "commands": [], "in_host": null}, "source": "agent"}, "change": {"old": "65ea962cfbd13602bbf1a7ff303d83c94f79ab6c", "new": "6a39795fbe2aa11677e648a466472855ada86feb", "made_at": 1798716970.3596828, "commit": "203739a76fbf40c143e87d0b01ec6e20ecbbaffe", "ref": "refs/address-review-comments/drafts/42-c566/203739a76f", "update": null}, "grounds": {"drafts": [], "commits": []}, "check": null, "may_send_check_back": true, "instructions": [], "typed_reply": null, "typed_message": null, "code_edits": [], "editing": null, "decision": null, "approved_diff": "", "pushing": null, "commit": null, "committed": null, "patch": null, "issue_request": null, "issue_number": null, "reply_id": null, "reply_url": null}');
INSERT INTO "records" VALUES('github.com/acme/shop#42','PRRT_7',12,'{"item": {"id": "PRRT_7", "is_resolved": false, "is_outdated": false, "path": "app.py", "diff_hunk": "@@ -1,1 +1,1 @@\n-before\n+after", "current_start_line": 21, "current_end_line": 21, "comments": [{"body": "This is wrong.", "author": "reviewer", "author_is_bot": false, "id": "PRRC_8", "url": "https://github.com/acme/shop/pull/42#discussion_r2147483656", "created_at": "2026-12-31T11:36:07Z", "edited_at": "", "author_is_trusted": true, "had_footer": false, "raw_body": null, "review_state": null, "is_minimized": false, "author_id": "User_reviewer", "co_author": "reviewer <62759472+reviewer@users.noreply.github.com>"}], "original_start_line": null, "original_end_line": 21, "original_commit": "2348e0097bb150cedc2b653c4025daed0fd9411d", "diff_side": "RIGHT", "start_diff_side": null, "is_file_level": false, "can_reply": true, "can_resolve": true, "severity": "unrated", "same_lines_as": [], "kind": "thread", "is_reopened": false, "resolved_by": null, "has_thread": true}, "position": 2, "state": "proposed", "is_listed": true, "message": null, "cautions": [], "doubts": [], "is_cleared": false, "read_ids": [], "is_taken_up": false, "user_is": null, "applies_suggestion": null, "lead": null, "revision": null, "turn": null, "draft": {"proposal": {"analysis": "The reviewer is right.", "reply": "Typed by hand.", "recommended_action": "resolve", "commit_message": "Typed message", "follow_up": null, "also_answers": [], "question": null, "relies_on": [], "description": null}, "turn": {"agent": "scripted-agent", "worker": "b9471185719c40518169c8b0a1f30516", "submitted": {"analysis": "The reviewer is right.", "reply": "Reply three.", "recommended_action": "resolve", "commit_message": "Add three", "follow_up": null, "also_answers": [], "question": null, "relies_on": [], "description": null}, "commands": [], "in_host": null}, "source": "agent"}, "change": {"old": "6a39795fbe2aa11677e648a466472855ada86feb", "new": "932d7359a31875ea0065418de76e7a075cd18081", "made_at": 1798716970.9663444, "commit": "433c3ae4b197fd965592750214d26568d6adb911", "ref": "refs/address-review-comments/drafts/42-c566/433c3ae4b1", "update": null}, "grounds": {"drafts": [], "commits": []}, "check": null, "may_send_check_back": true, "instructions": [], "typed_reply": "Typed by hand.", "typed_message": "Typed message", "code_edits": [], "editing": null, "decision": null, "approved_diff": "", "pushing": null, "commit": null, "committed": null, "patch": null, "issue_request": null, "issue_number": null, "reply_id": null, "reply_url": null}');
CREATE TABLE runs (
    pull_request TEXT PRIMARY KEY,
    checkout TEXT NOT NULL,
    artifacts TEXT NOT NULL,
    last_tool_call REAL NOT NULL DEFAULT 0,
    saved_at REAL NOT NULL,
    data TEXT NOT NULL
);
INSERT INTO "runs" VALUES('github.com/acme/shop#42','/shop','/tmp/address-review-comments-0/acme-shop-42-run-bfbf0b8c',0.0,1.79871696896522712712e+09,'{"repository": {"host": "github.com", "owner": "acme", "name": "shop"}, "pull_request": {"number": 42, "title": "Add a feature", "body": "", "author": "me", "base_branch": "main", "head_branch": "feature", "head_sha": "2348e0097bb150cedc2b653c4025daed0fd9411d", "id": "PR_2", "url": "https://github.com/acme/shop/pull/42", "state": "open", "base_sha": "ac2dee136b69d5f8ea005b57793f9423e2cfc0c9", "base_tip": "ac2dee136b69d5f8ea005b57793f9423e2cfc0c9", "mergeable": "unknown", "head_repository": {"host": "github.com", "owner": "acme", "name": "shop"}, "is_from_fork": false, "maintainer_can_modify": false, "has_auto_merge": false, "is_in_merge_queue": false, "is_locked": false, "is_archived": false, "is_head_deleted": false, "can_comment": true, "can_push": true, "can_request_reviews": true, "is_by_outsider": false, "requires_sign_off": false, "token_lacks_scope": false}, "login": "me", "checkout": "/shop", "artifacts": "/tmp/address-review-comments-0/acme-shop-42-run-bfbf0b8c", "branch": "feature", "base": {"head": "2348e0097bb150cedc2b653c4025daed0fd9411d", "commit": "2348e0097bb150cedc2b653c4025daed0fd9411d", "local_commits": [], "note": null, "is_rewritten": false}, "options": {"author_comments": false, "no_commit": false, "check": null, "check_timeout": 600.0, "one_review": true, "commits": "each", "update": "merge", "undo_seconds": 0.0}, "filed_options": {}, "style": {"is_conventional": false, "sign_off": null}, "earlier_heads": [], "leaves_local_commits_out": false, "is_stacked": false, "sends_rewritten_branch": false, "single_message": null, "host": null, "host_root": null, "picker": "none", "launched_at": 0, "waiting_since": null, "finished_at": null, "author_only": 0, "awaiting_reviewer": 0, "notes": [], "has_pending_review": false, "narrowing": "", "warnings": [], "workspace_notes": [], "own_comment_ids": [], "has_agent": true, "failed_checks": 0, "trusted_logins": [], "allowed_heads": [], "has_given_files": false, "reviewers": [], "own_review": null, "check_drafts": {}}');
CREATE TABLE self_reviews (
    id TEXT PRIMARY KEY,
    created_at REAL NOT NULL,
    data TEXT NOT NULL
);
CREATE TABLE unsent_texts (
    pull_request TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    box TEXT NOT NULL,
    text TEXT NOT NULL
);
INSERT INTO "unsent_texts" VALUES('github.com/acme/shop#42','PRRT_5','feedback','Half a “thought”
and more');
CREATE INDEX records_by_revision ON records (pull_request, revision);
COMMIT;
PRAGMA user_version = 3;
