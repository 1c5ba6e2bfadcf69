BEGIN TRANSACTION;
CREATE TABLE first_touches (
    conversation TEXT NOT NULL,
    checkout TEXT NOT NULL,
    base TEXT NOT NULL,
    last_seen REAL NOT NULL,
    PRIMARY KEY (conversation, checkout)
);
INSERT INTO "first_touches" VALUES('c1','/shop','aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa',1.0);
CREATE TABLE local_reviews (
    id TEXT PRIMARY KEY,
    state TEXT NOT NULL,
    created_at REAL NOT NULL,
    data TEXT NOT NULL
);
INSERT INTO "local_reviews" VALUES('r1','open',1.0,'{"id": "r1", "created_at": 1.0, "targets": [{"checkout": "/shop", "branch": "codes", "revisions": "", "scope": "since HEAD", "base": "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", "head": "cccccccccccccccccccccccccccccccccccccccc", "is_working_tree": true, "earlier_head": null}], "summary": "", "look_at": [], "findings_id": null, "round": 1, "earlier_notes": [], "earlier_message": "", "notes": [{"id": "n1", "kind": "ask", "place": {"checkout": "/shop", "path": "cart.py", "side": "new", "blob": "", "lines": [1, 2], "code": ["+x"], "anchor": ""}, "body": "Why?", "severity": null, "is_dropped": false, "answer": null}], "state": "open", "message": "", "decided_at": null, "is_delivered": false}');
CREATE TABLE records (
    pull_request TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    -- Grows with every write, so that another process can ask what is new.
    revision INTEGER NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (pull_request, thread_id)
);
INSERT INTO "records" VALUES('github.com/acme/shop#42','PRRT_1',1,'{"thread": {"id": "PRRT_1", "is_resolved": false, "is_outdated": false, "path": "cart.py", "diff_hunk": "@@ -1 +1 @@\n+x", "current_start_line": null, "current_end_line": 1, "comments": [{"body": "Wrong.", "author": "maria", "author_is_bot": false, "id": "PRRC_1", "url": "", "created_at": "", "author_is_trusted": true, "had_footer": false, "raw_body": null}], "original_start_line": null, "original_end_line": null, "diff_side": "RIGHT", "is_file_level": false, "can_reply": true, "can_resolve": true, "has_thread": true, "severity": "unrated", "same_lines_as": []}, "position": 0, "is_listed": true, "state": "sending", "note": null, "is_cleared": false, "agent": "claude", "desk": null, "request": null, "started_from": null, "change": null, "built_on": [], "proposal": {"analysis": "Right.", "reply": "Fixed \u201cit\u201d.", "recommended_action": "resolve", "commit_message": "Fix", "follow_up": {"title": "Later", "body": "More.", "labels": ["debt"]}}, "submitted": {"analysis": "Right.", "reply": "Fixed \u201cit\u201d.", "recommended_action": "resolve", "commit_message": "Fix", "follow_up": {"title": "Later", "body": "More.", "labels": ["debt"]}}, "decision": {"action": "resolve", "instructions": null, "is_delivered": false}, "landing": null, "commit": "ffffffffffffffffffffffffffffffffffffffff", "kept_under": null, "write": {"kind": "reply", "body": "Fixed.", "at": 1.0, "earlier_ids": ["PRRC_0"]}, "issue_number": 43, "reply_id": null, "reply_url": null}');
INSERT INTO "records" VALUES('github.com/acme/shop#42','PRRT_2',1,'{"thread": {"id": "PRRT_2", "is_resolved": false, "is_outdated": false, "path": "cart.py", "diff_hunk": "@@ -1 +1 @@\n+x", "current_start_line": null, "current_end_line": 2, "comments": [{"body": "Wrong.", "author": "maria", "author_is_bot": false, "id": "PRRC_2", "url": "", "created_at": "", "author_is_trusted": true, "had_footer": false, "raw_body": null}], "original_start_line": null, "original_end_line": null, "diff_side": "RIGHT", "is_file_level": false, "can_reply": true, "can_resolve": true, "has_thread": true, "severity": "unrated", "same_lines_as": []}, "position": 1, "is_listed": true, "state": "approved", "note": null, "is_cleared": false, "agent": "", "desk": null, "request": null, "started_from": null, "change": {"before": {"head": "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", "branch": "codes", "index": "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb", "work": "cccccccccccccccccccccccccccccccccccccccc", "ignored": "eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee"}, "after": {"head": "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", "branch": "codes", "index": "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb", "work": "dddddddddddddddddddddddddddddddddddddddd", "ignored": "eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee"}, "in_checkout": true}, "built_on": [], "proposal": {"analysis": "Right.", "reply": "Fixed \u201cit\u201d.", "recommended_action": "resolve", "commit_message": "Fix", "follow_up": {"title": "Later", "body": "More.", "labels": ["debt"]}}, "submitted": null, "decision": null, "landing": {"parent": "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", "parent_tree": "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb", "tree": "dddddddddddddddddddddddddddddddddddddddd"}, "commit": null, "kept_under": null, "write": null, "issue_number": null, "reply_id": null, "reply_url": null}');
INSERT INTO "records" VALUES('github.com/acme/shop#42','PRRT_3',1,'{"thread": {"id": "PRRT_3", "is_resolved": false, "is_outdated": false, "path": "cart.py", "diff_hunk": "@@ -1 +1 @@\n+x", "current_start_line": null, "current_end_line": 3, "comments": [{"body": "Wrong.", "author": "maria", "author_is_bot": false, "id": "PRRC_3", "url": "", "created_at": "", "author_is_trusted": true, "had_footer": false, "raw_body": null}], "original_start_line": null, "original_end_line": null, "diff_side": "RIGHT", "is_file_level": false, "can_reply": true, "can_resolve": true, "has_thread": true, "severity": "unrated", "same_lines_as": []}, "position": 2, "is_listed": true, "state": "drafting", "note": null, "is_cleared": false, "agent": "", "desk": null, "request": {"kind": "feedback", "text": "Add a test."}, "started_from": {"head": "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", "branch": "codes", "index": "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb", "work": "cccccccccccccccccccccccccccccccccccccccc", "ignored": "eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee"}, "change": null, "built_on": [], "proposal": null, "submitted": null, "decision": null, "landing": null, "commit": null, "kept_under": null, "write": null, "issue_number": null, "reply_id": null, "reply_url": null}');
CREATE TABLE runs (
    pull_request TEXT PRIMARY KEY,
    checkout TEXT NOT NULL,
    artifacts TEXT NOT NULL,
    last_tool_call REAL NOT NULL DEFAULT 0,
    saved_at REAL NOT NULL,
    data TEXT NOT NULL
);
INSERT INTO "runs" VALUES('github.com/acme/shop#42','/shop','/artifacts',0.0,1.0,'{"repository": {"host": "github.com", "owner": "acme", "name": "shop"}, "pull_request": {"number": 42, "title": "Add codes", "body": "", "author": "me", "base_branch": "main", "head_branch": "codes", "head_sha": "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", "id": "", "url": "", "state": "open", "base_sha": "", "head_repository": {"host": "github.com", "owner": "acme", "name": "shop"}, "maintainer_can_modify": false}, "login": "me", "checkout": "/shop", "artifacts": "/artifacts", "branch": "codes", "host": "claude", "picker": "aborted", "launched_at": 0, "waiting_since": null, "is_finished": false, "author_comments": false, "author_only": 0, "awaiting_reviewer": 0, "has_pending_review": false, "narrowing": "", "warnings": ["A warning."], "own_comment_ids": ["IC_1"]}');
CREATE TABLE self_reviews (
    id TEXT PRIMARY KEY,
    created_at REAL NOT NULL,
    data TEXT NOT NULL
);
INSERT INTO "self_reviews" VALUES('s1',1.0,'{"id":"s1","findings":[{"file":"cart.py","line":1,"severity":"high","reason":"Off by one."}],"stats":{"files_changed":1,"lines_added":1,"lines_removed":0,"context_lines_asked":5,"context_lines_sent":5,"estimated_tokens":9,"left_out":[],"by_severity":{"high":1},"seconds":1.0},"unplaced_findings":[],"gate":"high","passed":false,"agent":"pi","checkout":"/shop","change":"staged","old_tree":"bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb","new_tree":"cccccccccccccccccccccccccccccccccccccccc"}');
CREATE INDEX records_by_revision ON records (pull_request, revision);
COMMIT;
PRAGMA user_version = 1;
