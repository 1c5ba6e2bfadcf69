export const AddressReviewComments = async ({ client, directory }) => ({
  "tool.execute.before": async ({ tool, sessionID }, { args }) => {
    const reason = await refusal(
      { session_id: sessionID, cwd: directory, tool_name: tool, tool_input: args },
      (message) => client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {}),
    );
    if (reason) throw new Error(reason);
  },
});
