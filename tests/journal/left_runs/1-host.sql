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
INSERT INTO "records" VALUES('github.com/acme/shop#42','PRRT_5',1,'{"thread": {"id": "PRRT_5", "is_resolved": false, "is_outdated": false, "path": "app.py", "diff_hunk": "@@ -1,1 +1,1 @@\n-before\n+after", "current_start_line": null, "current_end_line": 11, "comments": [{"body": "This is wrong.", "author": "reviewer", "author_is_bot": false, "id": "PRRC_6", "url": "https://github.com/acme/shop/pull/42#discussion_r2147483654", "created_at": "2026-12-31T08:57:15Z", "author_is_trusted": true, "had_footer": false, "raw_body": null}], "original_start_line": null, "original_end_line": 11, "diff_side": "RIGHT", "is_file_level": false, "can_reply": true, "can_resolve": true, "has_thread": true, "severity": "unrated", "same_lines_as": []}, "position": 1, "is_listed": true, "state": "queued", "note": null, "caution": null, "is_cleared": false, "agent": "", "desk": null, "request": null, "started_from": null, "change": null, "built_on": [], "proposal": null, "submitted": null, "decision": null, "landing": null, "commit": null, "kept_under": null, "write": null, "issue_number": null, "reply_id": null, "reply_url": null}');
INSERT INTO "records" VALUES('github.com/acme/shop#42','PRRT_7',1,'{"thread": {"id": "PRRT_7", "is_resolved": false, "is_outdated": false, "path": "app.py", "diff_hunk": "@@ -1,1 +1,1 @@\n-before\n+after", "current_start_line": null, "current_end_line": 21, "comments": [{"body": "This is wrong.", "author": "reviewer", "author_is_bot": false, "id": "PRRC_8", "url": "https://github.com/acme/shop/pull/42#discussion_r2147483656", "created_at": "2026-12-31T08:57:15Z", "author_is_trusted": true, "had_footer": false, "raw_body": null}], "original_start_line": null, "original_end_line": 21, "diff_side": "RIGHT", "is_file_level": false, "can_reply": true, "can_resolve": true, "has_thread": true, "severity": "unrated", "same_lines_as": []}, "position": 2, "is_listed": true, "state": "queued", "note": null, "caution": null, "is_cleared": false, "agent": "", "desk": null, "request": null, "started_from": null, "change": null, "built_on": [], "proposal": null, "submitted": null, "decision": null, "landing": null, "commit": null, "kept_under": null, "write": null, "issue_number": null, "reply_id": null, "reply_url": null}');
INSERT INTO "records" VALUES('github.com/acme/shop#42','PRRT_3',4,'{"thread": {"id": "PRRT_3", "is_resolved": false, "is_outdated": false, "path": "app.py", "diff_hunk": "@@ -1,1 +1,1 @@\n-before\n+after", "current_start_line": null, "current_end_line": 1, "comments": [{"body": "This is wrong.", "author": "reviewer", "author_is_bot": false, "id": "PRRC_4", "url": "https://github.com/acme/shop/pull/42#discussion_r2147483652", "created_at": "2026-12-31T08:57:15Z", "author_is_trusted": true, "had_footer": false, "raw_body": null}], "original_start_line": null, "original_end_line": 1, "diff_side": "RIGHT", "is_file_level": false, "can_reply": true, "can_resolve": true, "has_thread": true, "severity": "unrated", "same_lines_as": []}, "position": 0, "is_listed": true, "state": "proposed", "note": null, "caution": null, "is_cleared": false, "agent": "claude", "desk": null, "request": null, "started_from": null, "change": {"before": {"head": "06d12c4bd36b5630a876bb889938eb11c1080666", "branch": "feature", "index": "f45f11bdaa36c2aeffdc1681cfbae284b3263bd3", "work": "6110b2cb3a72b794820b60f7db763d752d87c827", "ignored": "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"}, "after": {"head": "06d12c4bd36b5630a876bb889938eb11c1080666", "branch": "feature", "index": "f45f11bdaa36c2aeffdc1681cfbae284b3263bd3", "work": "00f972770c6f41fd74ec8fdbae49cba9dc75e523", "ignored": "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"}, "in_checkout": true}, "built_on": [], "proposal": {"analysis": "Right.", "reply": "Reply one.", "recommended_action": "resolve", "commit_message": "Address review comment on app.py:1", "follow_up": null}, "submitted": {"analysis": "Right.", "reply": "Reply one.", "recommended_action": "resolve", "commit_message": "Address review comment on app.py:1", "follow_up": null}, "decision": null, "landing": null, "commit": null, "kept_under": null, "write": null, "issue_number": null, "reply_id": null, "reply_url": null}');
CREATE TABLE runs (
    pull_request TEXT PRIMARY KEY,
    checkout TEXT NOT NULL,
    artifacts TEXT NOT NULL,
    last_tool_call REAL NOT NULL DEFAULT 0,
    saved_at REAL NOT NULL,
    data TEXT NOT NULL
);
INSERT INTO "runs" VALUES('github.com/acme/shop#42','/shop','/tmp/address-review-comments-0/acme-shop-42-run-287b543d',1.79870747499596977231e+09,1.79870747317094397546e+09,'{"repository": {"host": "github.com", "owner": "acme", "name": "shop"}, "pull_request": {"number": 42, "title": "Add a feature", "body": "", "author": "me", "base_branch": "main", "head_branch": "feature", "head_sha": "06d12c4bd36b5630a876bb889938eb11c1080666", "id": "PR_2", "url": "https://github.com/acme/shop/pull/42", "state": "open", "base_sha": "c64d9accbbafa2f5a26e55e60547791312aa7ec8", "head_repository": {"host": "github.com", "owner": "acme", "name": "shop"}, "maintainer_can_modify": false}, "login": "me", "checkout": "/shop", "artifacts": "/tmp/address-review-comments-0/acme-shop-42-run-287b543d", "branch": "feature", "host": "claude", "picker": "open", "launched_at": 0, "waiting_since": 1798707474.736662, "is_finished": false, "author_comments": false, "author_only": 0, "awaiting_reviewer": 0, "has_pending_review": false, "narrowing": "", "warnings": [], "own_comment_ids": []}');
CREATE TABLE self_reviews (
    id TEXT PRIMARY KEY,
    created_at REAL NOT NULL,
    data TEXT NOT NULL
);
CREATE INDEX records_by_revision ON records (pull_request, revision);
COMMIT;
PRAGMA user_version = 1;
