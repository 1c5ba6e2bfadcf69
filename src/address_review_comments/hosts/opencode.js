import { existsSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";

const real = (path) =>
  existsSync(path) ? realpathSync(path) : join(real(dirname(path)), basename(path));

// As paths.py finds it.
function stateFolder({ ADDREV_STATE_DIR: chosen, XDG_STATE_HOME: xdg = "" }) {
  if (chosen) return resolve(chosen.replace(/^~(?=\/|$)/, homedir()));
  return join(isAbsolute(xdg) ? xdg : join(homedir(), ".local/state"), "address-review-comments");
}

// A subagent has a session of its own, and counts as the conversation that started it.
async function topSession(client, id) {
  const found = await client.session.get({ path: { id } });
  return found.data?.parentID ? topSession(client, found.data.parentID) : id;
}

export const AddressReviewComments = async ({ client, directory, worktree }) => ({
  // The artifacts and this project's workspaces are outside it, where OpenCode would ask first.
  config: async (config) => {
    const permission = (config.permission ??= {});
    const outside = typeof permission === "object" && (permission.external_directory ??= {});
    if (typeof outside !== "object") return;
    const artifacts = join(tmpdir(), `address-review-comments-${process.getuid()}`);
    const workspaces = join(stateFolder(process.env), "opencode-workspaces", basename(worktree));
    outside[join(artifacts, "*")] = "allow";
    // Outside a repository, the worktree is "/".
    if (basename(worktree)) outside[join(real(workspaces), "*")] = "allow";
  },
  "tool.execute.before": async ({ tool, sessionID }, { args }) => {
    const session = await topSession(client, sessionID).catch(() => sessionID);
    const reason = await refusal(
      { session_id: session, cwd: directory, tool_name: tool, tool_input: args },
      (message) => client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {}),
    );
    if (reason) throw new Error(reason);
  },
});
