import { execFile } from "node:child_process";

const HOOK = {hook};
const RUN_TOOLS = /start_review_workflow$|github_review_checkpoint$/;
const TWINS = /\b(address-review-comments|addrev) (start|checkpoint)\b/;
const WATCHED = new Set(["bash", "edit", "write", "multiedit", "apply_patch"]);
const runSessions = new Set();

// The reason to refuse a tool call, if there is one. A hook that fails stops only a run's session.
function refusal(call, warn) {
  const isRunTool = RUN_TOOLS.test(call.tool_name);
  if (isRunTool || TWINS.test(call.tool_input?.command)) runSessions.add(call.session_id);
  if (!WATCHED.has(call.tool_name) && !isRunTool) return undefined;
  return new Promise((resolve) => {
    const hook = execFile(HOOK[0], HOOK.slice(1), { timeout: 30_000 }, (error, stdout) => {
      if (!error) return resolve(stdout.trim() ? JSON.parse(stdout).reason : undefined);
      const failure = `The address-review-comments guard did not run: ${error.message}`;
      warn(failure);
      resolve(runSessions.has(call.session_id) ? failure : undefined);
    });
    hook.stdin?.on("error", () => {}).end(JSON.stringify(call));
  });
}
