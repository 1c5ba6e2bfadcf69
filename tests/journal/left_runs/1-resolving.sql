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
INSERT INTO "records" VALUES('github.com/acme/shop#42','PRRT_7',1,'{"thread": {"id": "PRRT_7", "is_resolved": false, "is_outdated": false, "path": "app.py", "diff_hunk": "@@ -1,1 +1,1 @@\n-before\n+after", "current_start_line": null, "current_end_line": 21, "comments": [{"body": "This is wrong.", "author": "reviewer", "author_is_bot": false, "id": "PRRC_8", "url": "https://github.com/acme/shop/pull/42#discussion_r2147483656", "created_at": "2026-12-31T08:56:05Z", "author_is_trusted": true, "had_footer": false, "raw_body": null}], "original_start_line": null, "original_end_line": 21, "diff_side": "RIGHT", "is_file_level": false, "can_reply": true, "can_resolve": true, "has_thread": true, "severity": "unrated", "same_lines_as": []}, "position": 2, "is_listed": true, "state": "queued", "note": null, "caution": null, "is_cleared": false, "agent": "", "desk": null, "request": null, "started_from": null, "change": null, "built_on": [], "proposal": null, "submitted": null, "decision": null, "landing": null, "commit": null, "kept_under": null, "write": null, "issue_number": null, "reply_id": null, "reply_url": null}');
INSERT INTO "records" VALUES('github.com/acme/shop#42','PRRT_3',10,'{"thread": {"id": "PRRT_3", "is_resolved": false, "is_outdated": false, "path": "app.py", "diff_hunk": "@@ -1,1 +1,1 @@\n-before\n+after", "current_start_line": null, "current_end_line": 1, "comments": [{"body": "This is wrong.", "author": "reviewer", "author_is_bot": false, "id": "PRRC_4", "url": "https://github.com/acme/shop/pull/42#discussion_r2147483652", "created_at": "2026-12-31T08:56:05Z", "author_is_trusted": true, "had_footer": false, "raw_body": null}], "original_start_line": null, "original_end_line": 1, "diff_side": "RIGHT", "is_file_level": false, "can_reply": true, "can_resolve": true, "has_thread": true, "severity": "unrated", "same_lines_as": []}, "position": 0, "is_listed": true, "state": "posted", "note": null, "caution": null, "is_cleared": false, "agent": "scripted-agent", "desk": "6e365dd74b3943dab35871c42cffc444", "request": null, "started_from": null, "change": null, "built_on": [], "proposal": {"analysis": "The reviewer is right.", "reply": "Reply one.", "recommended_action": "resolve", "commit_message": "Add one", "follow_up": null}, "submitted": {"analysis": "The reviewer is right.", "reply": "Reply one.", "recommended_action": "resolve", "commit_message": "Add one", "follow_up": null}, "decision": {"action": "resolve", "instructions": null, "is_delivered": false}, "landing": null, "commit": "ce68fe130b8375841462b05e0c5ba57313321406", "kept_under": null, "write": null, "issue_number": null, "reply_id": "PRRC_10", "reply_url": "https://github.com/acme/shop/pull/42#discussion_r2147483658"}');
INSERT INTO "records" VALUES('github.com/acme/shop#42','PRRT_5',14,'{"thread": {"id": "PRRT_5", "is_resolved": false, "is_outdated": false, "path": "app.py", "diff_hunk": "@@ -1,1 +1,1 @@\n-before\n+after", "current_start_line": null, "current_end_line": 11, "comments": [{"body": "This is wrong.", "author": "reviewer", "author_is_bot": false, "id": "PRRC_6", "url": "https://github.com/acme/shop/pull/42#discussion_r2147483654", "created_at": "2026-12-31T08:56:05Z", "author_is_trusted": true, "had_footer": false, "raw_body": null}], "original_start_line": null, "original_end_line": 11, "diff_side": "RIGHT", "is_file_level": false, "can_reply": true, "can_resolve": true, "has_thread": true, "severity": "unrated", "same_lines_as": []}, "position": 1, "is_listed": true, "state": "proposed", "note": null, "caution": null, "is_cleared": false, "agent": "scripted-agent", "desk": "6e365dd74b3943dab35871c42cffc444", "request": null, "started_from": null, "change": {"before": {"head": "ce68fe130b8375841462b05e0c5ba57313321406", "branch": "feature", "index": "de715bccd0e8f3cc77d6d2717ba99d40a9b4d17d", "work": "00f972770c6f41fd74ec8fdbae49cba9dc75e523", "ignored": "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"}, "after": {"head": "ce68fe130b8375841462b05e0c5ba57313321406", "branch": "feature", "index": "de715bccd0e8f3cc77d6d2717ba99d40a9b4d17d", "work": "fb9c497b0c112d0061eebbb9f44c55d015e5be23", "ignored": "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"}, "in_checkout": true}, "built_on": [], "proposal": {"analysis": "The reviewer is right.", "reply": "Reply two.", "recommended_action": "resolve", "commit_message": "Add two", "follow_up": null}, "submitted": {"analysis": "The reviewer is right.", "reply": "Reply two.", "recommended_action": "resolve", "commit_message": "Add two", "follow_up": null}, "decision": null, "landing": null, "commit": null, "kept_under": null, "write": null, "issue_number": null, "reply_id": null, "reply_url": null}');
CREATE TABLE runs (
    pull_request TEXT PRIMARY KEY,
    checkout TEXT NOT NULL,
    artifacts TEXT NOT NULL,
    last_tool_call REAL NOT NULL DEFAULT 0,
    saved_at REAL NOT NULL,
    data TEXT NOT NULL
);
INSERT INTO "runs" VALUES('github.com/acme/shop#42','/shop','/tmp/address-review-comments-0/acme-shop-42-run-1cdfd6c1',0.0,1.79870736701045274737e+09,'{"repository": {"host": "github.com", "owner": "acme", "name": "shop"}, "pull_request": {"number": 42, "title": "Add a feature", "body": "", "author": "me", "base_branch": "main", "head_branch": "feature", "head_sha": "3a76c7f2f46c0522f7d4de98ee0117f23ee6fe84", "id": "PR_2", "url": "https://github.com/acme/shop/pull/42", "state": "open", "base_sha": "3e48155052c45a808cf98851271aaf80583445d9", "head_repository": {"host": "github.com", "owner": "acme", "name": "shop"}, "maintainer_can_modify": false}, "login": "me", "checkout": "/shop", "artifacts": "/tmp/address-review-comments-0/acme-shop-42-run-1cdfd6c1", "branch": "feature", "host": null, "picker": "none", "launched_at": 0.0, "waiting_since": null, "is_finished": false, "author_comments": false, "author_only": 0, "awaiting_reviewer": 0, "has_pending_review": false, "narrowing": "", "warnings": [], "own_comment_ids": []}');
CREATE TABLE self_reviews (
    id TEXT PRIMARY KEY,
    created_at REAL NOT NULL,
    data TEXT NOT NULL
);
CREATE INDEX records_by_revision ON records (pull_request, revision);
COMMIT;
PRAGMA user_version = 1;
