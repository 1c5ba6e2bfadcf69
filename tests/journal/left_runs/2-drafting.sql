BEGIN TRANSACTION;
CREATE TABLE first_touches (
    conversation TEXT NOT NULL,
    checkout TEXT NOT NULL,
    base TEXT NOT NULL,
    last_seen REAL NOT NULL,
    PRIMARY KEY (conversation, checkout)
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
INSERT INTO "records" VALUES('github.com/acme/shop#42','PRRT_7',1,'{"item": {"id": "PRRT_7", "is_resolved": false, "is_outdated": false, "path": "app.py", "diff_hunk": "@@ -1,1 +1,1 @@\n-before\n+after", "current_start_line": null, "current_end_line": 21, "comments": [{"body": "This is wrong.", "author": "reviewer", "author_is_bot": false, "id": "PRRC_8", "url": "https://github.com/acme/shop/pull/42#discussion_r2147483656", "created_at": "2026-12-31T08:48:48Z", "author_is_trusted": true, "had_footer": false, "raw_body": null, "review_state": null, "is_minimized": false, "author_id": "User_reviewer", "co_author": "reviewer <62759472+reviewer@users.noreply.github.com>"}], "original_start_line": null, "original_end_line": 21, "original_commit": "52a61a96e423911b711b4a4778dac80172dfbda8", "diff_side": "RIGHT", "start_diff_side": null, "is_file_level": false, "can_reply": true, "can_resolve": true, "has_thread": true, "severity": "unrated", "same_lines_as": [], "kind": "thread", "former_ids": [], "is_reopened": false, "resolved_by": null}, "position": 2, "state": "queued", "is_listed": true, "message": null, "cautions": [], "waiting_for": null, "is_cleared": false, "read_ids": [], "is_taken_up": false, "user_is": null, "applies_suggestion": null, "lead": null, "revision": null, "turn": null, "draft": null, "started_from": null, "change": null, "is_change_unwanted": false, "has_failed_take_back": false, "kept_under": null, "check": null, "may_send_check_back": true, "decision": null, "landing": null, "commit": null, "earlier_commits": [], "own_diffs": [], "is_undone": false, "write": null, "issue_number": null, "reply_id": null, "reply_url": null}');
INSERT INTO "records" VALUES('github.com/acme/shop#42','PRRT_5',9,'{"item": {"id": "PRRT_5", "is_resolved": false, "is_outdated": false, "path": "app.py", "diff_hunk": "@@ -1,1 +1,1 @@\n-before\n+after", "current_start_line": null, "current_end_line": 11, "comments": [{"body": "This is wrong.", "author": "reviewer", "author_is_bot": false, "id": "PRRC_6", "url": "https://github.com/acme/shop/pull/42#discussion_r2147483654", "created_at": "2026-12-31T08:48:48Z", "author_is_trusted": true, "had_footer": false, "raw_body": null, "review_state": null, "is_minimized": false, "author_id": "User_reviewer", "co_author": "reviewer <62759472+reviewer@users.noreply.github.com>"}], "original_start_line": null, "original_end_line": 11, "original_commit": "52a61a96e423911b711b4a4778dac80172dfbda8", "diff_side": "RIGHT", "start_diff_side": null, "is_file_level": false, "can_reply": true, "can_resolve": true, "has_thread": true, "severity": "unrated", "same_lines_as": [], "kind": "thread", "former_ids": [], "is_reopened": false, "resolved_by": null}, "position": 1, "state": "drafting", "is_listed": true, "message": null, "cautions": [], "waiting_for": null, "is_cleared": false, "read_ids": [], "is_taken_up": false, "user_is": null, "applies_suggestion": null, "lead": null, "revision": null, "turn": {"agent": "scripted-agent", "worker": "4d8cb2efb17943fc8ec6424544eee370", "submitted": null, "commands": []}, "draft": null, "started_from": {"head": "dbc9740c1791cbf23ce6362761c761b5f3867a14", "branch": "feature", "index": "de715bccd0e8f3cc77d6d2717ba99d40a9b4d17d", "work": "a479fd4394e2d12ee06a2626e4eaf0fd38c3c455", "ignored": ""}, "change": null, "is_change_unwanted": false, "has_failed_take_back": false, "kept_under": null, "check": null, "may_send_check_back": true, "decision": null, "landing": null, "commit": null, "earlier_commits": [], "own_diffs": [], "is_undone": false, "write": null, "issue_number": null, "reply_id": null, "reply_url": null}');
INSERT INTO "records" VALUES('github.com/acme/shop#42','PRRT_3',11,'{"item": {"id": "PRRT_3", "is_resolved": false, "is_outdated": false, "path": "app.py", "diff_hunk": "@@ -1,1 +1,1 @@\n-before\n+after", "current_start_line": null, "current_end_line": 1, "comments": [{"body": "This is wrong.", "author": "reviewer", "author_is_bot": false, "id": "PRRC_4", "url": "https://github.com/acme/shop/pull/42#discussion_r2147483652", "created_at": "2026-12-31T08:48:48Z", "author_is_trusted": true, "had_footer": false, "raw_body": null, "review_state": null, "is_minimized": false, "author_id": "User_reviewer", "co_author": "reviewer <62759472+reviewer@users.noreply.github.com>"}], "original_start_line": null, "original_end_line": 1, "original_commit": "52a61a96e423911b711b4a4778dac80172dfbda8", "diff_side": "RIGHT", "start_diff_side": null, "is_file_level": false, "can_reply": true, "can_resolve": true, "has_thread": true, "severity": "unrated", "same_lines_as": [], "kind": "thread", "former_ids": [], "is_reopened": false, "resolved_by": null}, "position": 0, "state": "resolved", "is_listed": true, "message": null, "cautions": [], "waiting_for": null, "is_cleared": false, "read_ids": ["PRRC_4"], "is_taken_up": false, "user_is": null, "applies_suggestion": null, "lead": null, "revision": null, "turn": null, "draft": {"proposal": {"analysis": "The reviewer is right.", "reply": "Reply one.", "recommended_action": "resolve", "commit_message": "Add one", "follow_up": null, "also_answers": [], "question": null}, "turn": {"agent": "scripted-agent", "worker": "4d8cb2efb17943fc8ec6424544eee370", "submitted": {"analysis": "The reviewer is right.", "reply": "Reply one.", "recommended_action": "resolve", "commit_message": "Add one", "follow_up": null, "also_answers": [], "question": null}, "commands": []}, "built_on": [], "source": "agent"}, "started_from": null, "change": null, "is_change_unwanted": false, "has_failed_take_back": false, "kept_under": null, "check": null, "may_send_check_back": true, "decision": {"action": "resolve", "instructions": null, "is_delivered": false}, "landing": null, "commit": "dbc9740c1791cbf23ce6362761c761b5f3867a14", "earlier_commits": [], "own_diffs": ["4d42f5b7820a4f951c8f6ccfadf970c46466ecaef58b4a24a5b3ac4cd069a9b2"], "is_undone": false, "write": null, "issue_number": null, "reply_id": "PRRC_10", "reply_url": "https://github.com/acme/shop/pull/42#discussion_r2147483658"}');
CREATE TABLE runs (
    pull_request TEXT PRIMARY KEY,
    checkout TEXT NOT NULL,
    artifacts TEXT NOT NULL,
    last_tool_call REAL NOT NULL DEFAULT 0,
    saved_at REAL NOT NULL,
    data TEXT NOT NULL
);
INSERT INTO "runs" VALUES('github.com/acme/shop#42','/shop','/tmp/address-review-comments-0/acme-shop-42-run-c830831f',0.0,1.79870693105596041682e+09,'{"repository": {"host": "github.com", "owner": "acme", "name": "shop"}, "pull_request": {"number": 42, "title": "Add a feature", "body": "", "author": "me", "base_branch": "main", "head_branch": "feature", "head_sha": "52a61a96e423911b711b4a4778dac80172dfbda8", "id": "PR_2", "url": "https://github.com/acme/shop/pull/42", "state": "open", "base_sha": "75dc8c376212bf7654811996c975ad424e467f5c", "head_repository": {"host": "github.com", "owner": "acme", "name": "shop"}, "is_from_fork": false, "maintainer_can_modify": false, "has_auto_merge": false, "is_in_merge_queue": false, "is_locked": false, "is_archived": false, "is_head_deleted": false, "can_comment": true, "can_push": true}, "login": "me", "checkout": "/shop", "artifacts": "/tmp/address-review-comments-0/acme-shop-42-run-c830831f", "branch": "feature", "mode": "checkout", "options": {"author_comments": false, "push_first": false, "no_commit": false, "check": null, "check_timeout": 600.0, "one_review": false, "commits": "each", "undo_seconds": 0.0}, "filed_options": {}, "host": null, "picker": "none", "launched_at": 0, "waiting_since": null, "is_finished": false, "author_only": 0, "awaiting_reviewer": 0, "notes": [], "has_pending_review": false, "narrowing": "", "warnings": [], "own_comment_ids": [], "added_paths": [], "has_agent": true, "failed_checks": 0, "trusted_logins": [], "reviewers": [], "own_commits": [], "own_review": null, "check_drafts": {}}');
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
CREATE INDEX records_by_revision ON records (pull_request, revision);
COMMIT;
PRAGMA user_version = 2;
