import { execFile } from "node:child_process";

const HOOK = {hook};
const RUN_TOOLS = /start_review_workflow$|github_review_checkpoint$/;
const WATCHED = new Set(["bash", "edit", "write", "multiedit", "apply_patch"]);

// The reason to refuse a tool call, if there is one. A hook that fails refuses nothing.
function refusal(call, warn) {
  if (!WATCHED.has(call.tool_name) && !RUN_TOOLS.test(call.tool_name)) return undefined;
  return new Promise((resolve) => {
    const hook = execFile(HOOK[0], HOOK.slice(1), { timeout: 30_000 }, (error, stdout) => {
      if (error) warn(`The address-review-comments guard did not run: ${error.message}`);
      resolve(!error && stdout.trim() ? JSON.parse(stdout).reason : undefined);
    });
    hook.stdin?.on("error", () => {}).end(JSON.stringify(call));
  });
}
