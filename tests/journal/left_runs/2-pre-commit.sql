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
INSERT INTO "records" VALUES('github.com/acme/shop#42','PRRT_5',1,'{"item": {"id": "PRRT_5", "is_resolved": false, "is_outdated": false, "path": "app.py", "diff_hunk": "@@ -1,1 +1,1 @@\n-before\n+after", "current_start_line": null, "current_end_line": 11, "comments": [{"body": "This is wrong.", "author": "reviewer", "author_is_bot": false, "id": "PRRC_6", "url": "https://github.com/acme/shop/pull/42#discussion_r2147483654", "created_at": "2026-12-31T08:49:05Z", "author_is_trusted": true, "had_footer": false, "raw_body": null, "review_state": null, "is_minimized": false, "author_id": "User_reviewer", "co_author": "reviewer <62759472+reviewer@users.noreply.github.com>"}], "original_start_line": null, "original_end_line": 11, "original_commit": "931daf75db018d49b6041b60841618be1af666f4", "diff_side": "RIGHT", "start_diff_side": null, "is_file_level": false, "can_reply": true, "can_resolve": true, "has_thread": true, "severity": "unrated", "same_lines_as": [], "kind": "thread", "former_ids": [], "is_reopened": false, "resolved_by": null}, "position": 1, "state": "queued", "is_listed": true, "message": null, "cautions": [], "waiting_for": null, "is_cleared": false, "read_ids": [], "is_taken_up": false, "user_is": null, "applies_suggestion": null, "lead": null, "revision": null, "turn": null, "draft": null, "started_from": null, "change": null, "is_change_unwanted": false, "has_failed_take_back": false, "kept_under": null, "check": null, "may_send_check_back": true, "decision": null, "landing": null, "commit": null, "earlier_commits": [], "own_diffs": [], "is_undone": false, "write": null, "issue_number": null, "reply_id": null, "reply_url": null}');
INSERT INTO "records" VALUES('github.com/acme/shop#42','PRRT_7',1,'{"item": {"id": "PRRT_7", "is_resolved": false, "is_outdated": false, "path": "app.py", "diff_hunk": "@@ -1,1 +1,1 @@\n-before\n+after", "current_start_line": null, "current_end_line": 21, "comments": [{"body": "This is wrong.", "author": "reviewer", "author_is_bot": false, "id": "PRRC_8", "url": "https://github.com/acme/shop/pull/42#discussion_r2147483656", "created_at": "2026-12-31T08:49:05Z", "author_is_trusted": true, "had_footer": false, "raw_body": null, "review_state": null, "is_minimized": false, "author_id": "User_reviewer", "co_author": "reviewer <62759472+reviewer@users.noreply.github.com>"}], "original_start_line": null, "original_end_line": 21, "original_commit": "931daf75db018d49b6041b60841618be1af666f4", "diff_side": "RIGHT", "start_diff_side": null, "is_file_level": false, "can_reply": true, "can_resolve": true, "has_thread": true, "severity": "unrated", "same_lines_as": [], "kind": "thread", "former_ids": [], "is_reopened": false, "resolved_by": null}, "position": 2, "state": "queued", "is_listed": true, "message": null, "cautions": [], "waiting_for": null, "is_cleared": false, "read_ids": [], "is_taken_up": false, "user_is": null, "applies_suggestion": null, "lead": null, "revision": null, "turn": null, "draft": null, "started_from": null, "change": null, "is_change_unwanted": false, "has_failed_take_back": false, "kept_under": null, "check": null, "may_send_check_back": true, "decision": null, "landing": null, "commit": null, "earlier_commits": [], "own_diffs": [], "is_undone": false, "write": null, "issue_number": null, "reply_id": null, "reply_url": null}');
INSERT INTO "records" VALUES('github.com/acme/shop#42','PRRT_3',6,'{"item": {"id": "PRRT_3", "is_resolved": false, "is_outdated": false, "path": "app.py", "diff_hunk": "@@ -1,1 +1,1 @@\n-before\n+after", "current_start_line": null, "current_end_line": 1, "comments": [{"body": "This is wrong.", "author": "reviewer", "author_is_bot": false, "id": "PRRC_4", "url": "https://github.com/acme/shop/pull/42#discussion_r2147483652", "created_at": "2026-12-31T08:49:05Z", "author_is_trusted": true, "had_footer": false, "raw_body": null, "review_state": null, "is_minimized": false, "author_id": "User_reviewer", "co_author": "reviewer <62759472+reviewer@users.noreply.github.com>"}], "original_start_line": null, "original_end_line": 1, "original_commit": "931daf75db018d49b6041b60841618be1af666f4", "diff_side": "RIGHT", "start_diff_side": null, "is_file_level": false, "can_reply": true, "can_resolve": true, "has_thread": true, "severity": "unrated", "same_lines_as": [], "kind": "thread", "former_ids": [], "is_reopened": false, "resolved_by": null}, "position": 0, "state": "approved", "is_listed": true, "message": null, "cautions": [], "waiting_for": null, "is_cleared": false, "read_ids": ["PRRC_4"], "is_taken_up": false, "user_is": null, "applies_suggestion": null, "lead": null, "revision": null, "turn": null, "draft": {"proposal": {"analysis": "The reviewer is right.", "reply": "Reply one.", "recommended_action": "resolve", "commit_message": "Add one", "follow_up": null, "also_answers": [], "question": null}, "turn": {"agent": "scripted-agent", "worker": "30ee3523f0d045ccb68428d9d5b6259b", "submitted": {"analysis": "The reviewer is right.", "reply": "Reply one.", "recommended_action": "resolve", "commit_message": "Add one", "follow_up": null, "also_answers": [], "question": null}, "commands": []}, "built_on": [], "source": "agent"}, "started_from": null, "change": {"before": {"head": "931daf75db018d49b6041b60841618be1af666f4", "branch": "feature", "index": "f45f11bdaa36c2aeffdc1681cfbae284b3263bd3", "work": "f6bf6c4e25d1f90902a151227abc3440f0892e62", "ignored": ""}, "after": {"head": "931daf75db018d49b6041b60841618be1af666f4", "branch": "feature", "index": "f45f11bdaa36c2aeffdc1681cfbae284b3263bd3", "work": "a479fd4394e2d12ee06a2626e4eaf0fd38c3c455", "ignored": ""}, "in_checkout": true, "is_moving": false, "was_apart": true, "notices": []}, "is_change_unwanted": false, "has_failed_take_back": false, "kept_under": null, "check": null, "may_send_check_back": true, "decision": {"action": "resolve", "instructions": null, "is_delivered": false}, "landing": {"parent": "931daf75db018d49b6041b60841618be1af666f4", "parent_tree": "ffb0f88c4da318834e6965144900f32f03049a83", "tree": "65ea962cfbd13602bbf1a7ff303d83c94f79ab6c"}, "commit": null, "earlier_commits": [], "own_diffs": [], "is_undone": false, "write": null, "issue_number": null, "reply_id": null, "reply_url": null}');
CREATE TABLE runs (
    pull_request TEXT PRIMARY KEY,
    checkout TEXT NOT NULL,
    artifacts TEXT NOT NULL,
    last_tool_call REAL NOT NULL DEFAULT 0,
    saved_at REAL NOT NULL,
    data TEXT NOT NULL
);
INSERT INTO "runs" VALUES('github.com/acme/shop#42','/shop','/tmp/address-review-comments-0/acme-shop-42-run-5b3ba220',0.0,1.79870695036145710941e+09,'{"repository": {"host": "github.com", "owner": "acme", "name": "shop"}, "pull_request": {"number": 42, "title": "Add a feature", "body": "", "author": "me", "base_branch": "main", "head_branch": "feature", "head_sha": "931daf75db018d49b6041b60841618be1af666f4", "id": "PR_2", "url": "https://github.com/acme/shop/pull/42", "state": "open", "base_sha": "cc8532287120ce8601053fe2d6195a3d0f5b843c", "head_repository": {"host": "github.com", "owner": "acme", "name": "shop"}, "is_from_fork": false, "maintainer_can_modify": false, "has_auto_merge": false, "is_in_merge_queue": false, "is_locked": false, "is_archived": false, "is_head_deleted": false, "can_comment": true, "can_push": true}, "login": "me", "checkout": "/shop", "artifacts": "/tmp/address-review-comments-0/acme-shop-42-run-5b3ba220", "branch": "feature", "mode": "checkout", "options": {"author_comments": false, "push_first": false, "no_commit": false, "check": null, "check_timeout": 600.0, "one_review": false, "commits": "each", "undo_seconds": 0.0}, "filed_options": {}, "host": null, "picker": "none", "launched_at": 0, "waiting_since": null, "is_finished": false, "author_only": 0, "awaiting_reviewer": 0, "notes": [], "has_pending_review": false, "narrowing": "", "warnings": [], "own_comment_ids": [], "added_paths": [], "has_agent": true, "failed_checks": 0, "trusted_logins": [], "reviewers": [], "own_commits": [], "own_review": null, "check_drafts": {}}');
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
