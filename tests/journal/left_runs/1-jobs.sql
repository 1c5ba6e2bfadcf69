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
INSERT INTO "records" VALUES('github.com/acme/shop#42','PRRT_3',5,'{"thread": {"id": "PRRT_3", "is_resolved": false, "is_outdated": false, "path": "app.py", "diff_hunk": "@@ -1,1 +1,1 @@\n-before\n+after", "current_start_line": null, "current_end_line": 1, "comments": [{"body": "This is wrong.", "author": "reviewer", "author_is_bot": false, "id": "PRRC_4", "url": "https://github.com/acme/shop/pull/42#discussion_r2147483652", "created_at": "2026-12-31T08:56:25Z", "author_is_trusted": true, "had_footer": false, "raw_body": null}], "original_start_line": null, "original_end_line": 1, "diff_side": "RIGHT", "is_file_level": false, "can_reply": true, "can_resolve": true, "has_thread": true, "severity": "unrated", "same_lines_as": []}, "position": 0, "is_listed": true, "state": "proposed", "note": null, "caution": null, "is_cleared": false, "agent": "scripted-agent", "desk": "d002dbc4620445ce8221f82ab9e6abcc", "request": null, "started_from": null, "change": {"before": {"head": "a757c8b7586455c5920cb886f6c5e8ad8d675596", "branch": null, "index": "ffb0f88c4da318834e6965144900f32f03049a83", "work": "ffb0f88c4da318834e6965144900f32f03049a83", "ignored": "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"}, "after": {"head": "a757c8b7586455c5920cb886f6c5e8ad8d675596", "branch": null, "index": "ffb0f88c4da318834e6965144900f32f03049a83", "work": "65ea962cfbd13602bbf1a7ff303d83c94f79ab6c", "ignored": "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"}, "in_checkout": false}, "built_on": [], "proposal": {"analysis": "The reviewer is right.", "reply": "Reply one.", "recommended_action": "resolve", "commit_message": "Add one", "follow_up": null}, "submitted": {"analysis": "The reviewer is right.", "reply": "Reply one.", "recommended_action": "resolve", "commit_message": "Add one", "follow_up": null}, "decision": null, "landing": null, "commit": null, "kept_under": null, "write": null, "issue_number": null, "reply_id": null, "reply_url": null}');
INSERT INTO "records" VALUES('github.com/acme/shop#42','PRRT_5',9,'{"thread": {"id": "PRRT_5", "is_resolved": false, "is_outdated": false, "path": "app.py", "diff_hunk": "@@ -1,1 +1,1 @@\n-before\n+after", "current_start_line": null, "current_end_line": 11, "comments": [{"body": "This is wrong.", "author": "reviewer", "author_is_bot": false, "id": "PRRC_6", "url": "https://github.com/acme/shop/pull/42#discussion_r2147483654", "created_at": "2026-12-31T08:56:25Z", "author_is_trusted": true, "had_footer": false, "raw_body": null}], "original_start_line": null, "original_end_line": 11, "diff_side": "RIGHT", "is_file_level": false, "can_reply": true, "can_resolve": true, "has_thread": true, "severity": "unrated", "same_lines_as": []}, "position": 1, "is_listed": true, "state": "proposed", "note": null, "caution": null, "is_cleared": false, "agent": "scripted-agent", "desk": "d002dbc4620445ce8221f82ab9e6abcc", "request": null, "started_from": null, "change": {"before": {"head": "a757c8b7586455c5920cb886f6c5e8ad8d675596", "branch": null, "index": "ffb0f88c4da318834e6965144900f32f03049a83", "work": "ffb0f88c4da318834e6965144900f32f03049a83", "ignored": "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"}, "after": {"head": "a757c8b7586455c5920cb886f6c5e8ad8d675596", "branch": null, "index": "ffb0f88c4da318834e6965144900f32f03049a83", "work": "4862d90d55c6c8ec08fbd4bbee49db98d996d61f", "ignored": "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"}, "in_checkout": false}, "built_on": [], "proposal": {"analysis": "The reviewer is right.", "reply": "Reply two.", "recommended_action": "resolve", "commit_message": "Add two", "follow_up": null}, "submitted": {"analysis": "The reviewer is right.", "reply": "Reply two.", "recommended_action": "resolve", "commit_message": "Add two", "follow_up": null}, "decision": null, "landing": null, "commit": null, "kept_under": null, "write": null, "issue_number": null, "reply_id": null, "reply_url": null}');
INSERT INTO "records" VALUES('github.com/acme/shop#42','PRRT_7',13,'{"thread": {"id": "PRRT_7", "is_resolved": false, "is_outdated": false, "path": "app.py", "diff_hunk": "@@ -1,1 +1,1 @@\n-before\n+after", "current_start_line": null, "current_end_line": 21, "comments": [{"body": "This is wrong.", "author": "reviewer", "author_is_bot": false, "id": "PRRC_8", "url": "https://github.com/acme/shop/pull/42#discussion_r2147483656", "created_at": "2026-12-31T08:56:25Z", "author_is_trusted": true, "had_footer": false, "raw_body": null}], "original_start_line": null, "original_end_line": 21, "diff_side": "RIGHT", "is_file_level": false, "can_reply": true, "can_resolve": true, "has_thread": true, "severity": "unrated", "same_lines_as": []}, "position": 2, "is_listed": true, "state": "proposed", "note": null, "caution": null, "is_cleared": false, "agent": "scripted-agent", "desk": "d002dbc4620445ce8221f82ab9e6abcc", "request": null, "started_from": null, "change": {"before": {"head": "a757c8b7586455c5920cb886f6c5e8ad8d675596", "branch": null, "index": "ffb0f88c4da318834e6965144900f32f03049a83", "work": "ffb0f88c4da318834e6965144900f32f03049a83", "ignored": "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"}, "after": {"head": "a757c8b7586455c5920cb886f6c5e8ad8d675596", "branch": null, "index": "ffb0f88c4da318834e6965144900f32f03049a83", "work": "72dfcf6f45583ab29e4bdd483b04a0c1bb7f9794", "ignored": "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"}, "in_checkout": false}, "built_on": [], "proposal": {"analysis": "The reviewer is right.", "reply": "Reply three.", "recommended_action": "resolve", "commit_message": "Add three", "follow_up": null}, "submitted": {"analysis": "The reviewer is right.", "reply": "Reply three.", "recommended_action": "resolve", "commit_message": "Add three", "follow_up": null}, "decision": null, "landing": null, "commit": null, "kept_under": null, "write": null, "issue_number": null, "reply_id": null, "reply_url": null}');
CREATE TABLE runs (
    pull_request TEXT PRIMARY KEY,
    checkout TEXT NOT NULL,
    artifacts TEXT NOT NULL,
    last_tool_call REAL NOT NULL DEFAULT 0,
    saved_at REAL NOT NULL,
    data TEXT NOT NULL
);
INSERT INTO "runs" VALUES('github.com/acme/shop#42','/shop','/tmp/address-review-comments-0/acme-shop-42-run-59388b3b',0.0,1.79870738632456302636e+09,'{"repository": {"host": "github.com", "owner": "acme", "name": "shop"}, "pull_request": {"number": 42, "title": "Add a feature", "body": "", "author": "me", "base_branch": "main", "head_branch": "feature", "head_sha": "a757c8b7586455c5920cb886f6c5e8ad8d675596", "id": "PR_2", "url": "https://github.com/acme/shop/pull/42", "state": "open", "base_sha": "5877428da15f11fd0cafff377aaf724b3d052c7e", "head_repository": {"host": "github.com", "owner": "acme", "name": "shop"}, "maintainer_can_modify": false}, "login": "me", "checkout": "/shop", "artifacts": "/tmp/address-review-comments-0/acme-shop-42-run-59388b3b", "branch": "feature", "host": null, "picker": "none", "launched_at": 0.0, "waiting_since": null, "is_finished": false, "author_comments": false, "author_only": 0, "awaiting_reviewer": 0, "has_pending_review": false, "narrowing": "", "warnings": [], "own_comment_ids": []}');
CREATE TABLE self_reviews (
    id TEXT PRIMARY KEY,
    created_at REAL NOT NULL,
    data TEXT NOT NULL
);
CREATE INDEX records_by_revision ON records (pull_request, revision);
COMMIT;
PRAGMA user_version = 1;
