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
INSERT INTO "records" VALUES('github.com/acme/shop#42','PRRT_3',13,'{"thread": {"id": "PRRT_3", "is_resolved": false, "is_outdated": false, "path": "app.py", "diff_hunk": "@@ -1,1 +1,1 @@\n-before\n+after", "current_start_line": null, "current_end_line": 1, "comments": [{"body": "This is wrong.", "author": "reviewer", "author_is_bot": false, "id": "PRRC_4", "url": "https://github.com/acme/shop/pull/42#discussion_r2147483652", "created_at": "2026-12-31T08:54:12Z", "author_is_trusted": true, "had_footer": false, "raw_body": null}], "original_start_line": null, "original_end_line": 1, "diff_side": "RIGHT", "is_file_level": false, "can_reply": true, "can_resolve": true, "has_thread": true, "severity": "unrated", "same_lines_as": []}, "position": 0, "is_listed": true, "state": "resolved", "note": null, "caution": null, "is_cleared": false, "agent": "scripted-agent", "desk": "aa46fe830366470eb7d56db4630d9b0f", "request": null, "started_from": null, "change": null, "built_on": [], "proposal": {"analysis": "The reviewer is right.", "reply": "Reply one.", "recommended_action": "resolve", "commit_message": "Add one", "follow_up": null}, "submitted": {"analysis": "The reviewer is right.", "reply": "Reply one.", "recommended_action": "resolve", "commit_message": "Add one", "follow_up": null}, "decision": {"action": "resolve", "instructions": null, "is_delivered": false}, "landing": null, "commit": "cf588fa9bbd359c134acbdeccf9548d12c7006fd", "kept_under": null, "write": null, "issue_number": null, "reply_id": "PRRC_10", "reply_url": "https://github.com/acme/shop/pull/42#discussion_r2147483658"}');
INSERT INTO "records" VALUES('github.com/acme/shop#42','PRRT_5',17,'{"thread": {"id": "PRRT_5", "is_resolved": false, "is_outdated": false, "path": "app.py", "diff_hunk": "@@ -1,1 +1,1 @@\n-before\n+after", "current_start_line": null, "current_end_line": 11, "comments": [{"body": "This is wrong.", "author": "reviewer", "author_is_bot": false, "id": "PRRC_6", "url": "https://github.com/acme/shop/pull/42#discussion_r2147483654", "created_at": "2026-12-31T08:54:12Z", "author_is_trusted": true, "had_footer": false, "raw_body": null}], "original_start_line": null, "original_end_line": 11, "diff_side": "RIGHT", "is_file_level": false, "can_reply": true, "can_resolve": true, "has_thread": true, "severity": "unrated", "same_lines_as": []}, "position": 1, "is_listed": true, "state": "skipped", "note": null, "caution": null, "is_cleared": false, "agent": "scripted-agent", "desk": "aa46fe830366470eb7d56db4630d9b0f", "request": null, "started_from": null, "change": {"before": {"head": "cf588fa9bbd359c134acbdeccf9548d12c7006fd", "branch": "feature", "index": "de715bccd0e8f3cc77d6d2717ba99d40a9b4d17d", "work": "00f972770c6f41fd74ec8fdbae49cba9dc75e523", "ignored": "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"}, "after": {"head": "cf588fa9bbd359c134acbdeccf9548d12c7006fd", "branch": "feature", "index": "de715bccd0e8f3cc77d6d2717ba99d40a9b4d17d", "work": "fb9c497b0c112d0061eebbb9f44c55d015e5be23", "ignored": "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"}, "in_checkout": false}, "built_on": [], "proposal": {"analysis": "The reviewer is right.", "reply": "Reply two.", "recommended_action": "resolve", "commit_message": "Add two", "follow_up": null}, "submitted": {"analysis": "The reviewer is right.", "reply": "Reply two.", "recommended_action": "resolve", "commit_message": "Add two", "follow_up": null}, "decision": {"action": "skip", "instructions": null, "is_delivered": false}, "landing": null, "commit": null, "kept_under": "refs/address-review-comments/42/PRRT_5/kept", "write": null, "issue_number": null, "reply_id": null, "reply_url": null}');
INSERT INTO "records" VALUES('github.com/acme/shop#42','PRRT_7',22,'{"thread": {"id": "PRRT_7", "is_resolved": false, "is_outdated": false, "path": "app.py", "diff_hunk": "@@ -1,1 +1,1 @@\n-before\n+after", "current_start_line": null, "current_end_line": 21, "comments": [{"body": "This is wrong.", "author": "reviewer", "author_is_bot": false, "id": "PRRC_8", "url": "https://github.com/acme/shop/pull/42#discussion_r2147483656", "created_at": "2026-12-31T08:54:12Z", "author_is_trusted": true, "had_footer": false, "raw_body": null}], "original_start_line": null, "original_end_line": 21, "diff_side": "RIGHT", "is_file_level": false, "can_reply": true, "can_resolve": true, "has_thread": true, "severity": "unrated", "same_lines_as": []}, "position": 2, "is_listed": true, "state": "proposed", "note": null, "caution": null, "is_cleared": false, "agent": "scripted-agent", "desk": "aa46fe830366470eb7d56db4630d9b0f", "request": null, "started_from": null, "change": {"before": {"head": "cf588fa9bbd359c134acbdeccf9548d12c7006fd", "branch": "feature", "index": "de715bccd0e8f3cc77d6d2717ba99d40a9b4d17d", "work": "00f972770c6f41fd74ec8fdbae49cba9dc75e523", "ignored": "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"}, "after": {"head": "cf588fa9bbd359c134acbdeccf9548d12c7006fd", "branch": "feature", "index": "de715bccd0e8f3cc77d6d2717ba99d40a9b4d17d", "work": "9f143c7df7a0dc4afb2ac70c02601847a29c403b", "ignored": "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"}, "in_checkout": true}, "built_on": [], "proposal": {"analysis": "The reviewer is right.", "reply": "Typed by hand.", "recommended_action": "resolve", "commit_message": "Typed message", "follow_up": null}, "submitted": {"analysis": "The reviewer is right.", "reply": "Reply three.", "recommended_action": "resolve", "commit_message": "Add three", "follow_up": null}, "decision": null, "landing": null, "commit": null, "kept_under": null, "write": null, "issue_number": null, "reply_id": null, "reply_url": null}');
CREATE TABLE runs (
    pull_request TEXT PRIMARY KEY,
    checkout TEXT NOT NULL,
    artifacts TEXT NOT NULL,
    last_tool_call REAL NOT NULL DEFAULT 0,
    saved_at REAL NOT NULL,
    data TEXT NOT NULL
);
INSERT INTO "runs" VALUES('github.com/acme/shop#42','/shop','/tmp/address-review-comments-0/acme-shop-42-run-a66db56f',0.0,1.79870726160347747801e+09,'{"repository": {"host": "github.com", "owner": "acme", "name": "shop"}, "pull_request": {"number": 42, "title": "Add a feature", "body": "", "author": "me", "base_branch": "main", "head_branch": "feature", "head_sha": "ea8071a69ed1002b58d7e0c28198afe77186c088", "id": "PR_2", "url": "https://github.com/acme/shop/pull/42", "state": "open", "base_sha": "3a6b393a52239b16fb3fbfa71aa522495700a61b", "head_repository": {"host": "github.com", "owner": "acme", "name": "shop"}, "maintainer_can_modify": false}, "login": "me", "checkout": "/shop", "artifacts": "/tmp/address-review-comments-0/acme-shop-42-run-a66db56f", "branch": "feature", "host": null, "picker": "none", "launched_at": 0.0, "waiting_since": null, "is_finished": false, "author_comments": false, "author_only": 0, "awaiting_reviewer": 0, "has_pending_review": false, "narrowing": "", "warnings": [], "own_comment_ids": []}');
CREATE TABLE self_reviews (
    id TEXT PRIMARY KEY,
    created_at REAL NOT NULL,
    data TEXT NOT NULL
);
CREATE INDEX records_by_revision ON records (pull_request, revision);
COMMIT;
PRAGMA user_version = 1;
