export default function (pi) {
  pi.on("tool_call", async ({ toolName, input }, ctx) => {
    const session = ctx.sessionManager.getSessionId();
    const reason = await refusal(
      { session_id: session, cwd: ctx.cwd, tool_name: toolName, tool_input: input },
      (message) => ctx.ui.notify(message, "warning"),
    );
    return reason ? { block: true, reason } : undefined;
  });

  pi.on("tool_result", ({ toolName, input, content }, ctx) => {
    if (!RUN_TOOLS.test(toolName) && !(toolName === "bash" && TWINS.test(input.command))) return;
    // A quote within a JSON string is escaped, so a reviewer's text cannot match.
    const text = content.map((part) => part.text ?? "").join("\n");
    const remaining = text.match(/(?<!\\)"remaining":\s*(\d+)/)?.[1];
    if (remaining === undefined) return;
    const over = remaining === "0" || /(?<!\\)"action":\s*"abort"/.test(text);
    ctx.ui.setStatus("address-review-comments", over ? undefined : `review: ${remaining} remaining`);
  });
}
