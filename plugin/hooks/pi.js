const WATCHED = /^(bash|powershell|read|edit|write|mcp__memkit__memory_\w+)$/

export default (pi) => {
  const waiting = new Map() // By tool call, what goes with its result.
  let briefing, lastMessage
  const recalled = [] // For the run that is about to start.

  const hook = async (event, context, fields = {}) => {
    const { cwd, sessionManager: session, hasUI, ui } = context
    const names = { session_id: session.getSessionId(), transcript_path: session.getSessionFile() }
    const reply = await runHook(event, { cwd, ...names, ...fields }, context.mode === "tui")
    if (reply.message && hasUI) ui.notify(reply.message, "info")
    return reply
  }

  // It is kept, so that the system prompt stays the same and the provider can cache it.
  const briefed = async (context) => (await (briefing ??= hook("session-start", context))).context
  const hidden = (content) => ({ customType: "memkit", content, display: false })
  const textOf = (content) => joined(...content.map((part) => part.text))

  // pi takes a leading @ off a path.
  const callOf = ({ toolName, input }) => ({
    tool_name: toolName,
    tool_input: toolName.startsWith("mcp__") ? input : { ...input, path: input.path?.replace(/^@/, "") },
  })

  pi.on("session_start", (_, { hasUI }) => {
    briefing = lastMessage = undefined
    // Nothing else in its transcript tells a script's prompts from a person's.
    pi.appendEntry("memkit-mode", { scripted: !hasUI })
  })

  pi.on("input", async ({ text, source, streamingBehavior }, context) => {
    if (source === "extension") return
    await briefed(context)
    const told = (await hook("prompt", context, { prompt: text })).context
    if (told && streamingBehavior) pi.sendMessage(hidden(told), { deliverAs: streamingBehavior })
    else recalled.push(told)
  })

  pi.on("before_agent_start", async ({ systemPromptOptions }, context) => {
    const text = await briefed(context)
    if (text) systemPromptOptions.sections.memkit = text
    const told = joined(...recalled.splice(0))
    if (told) return { message: hidden(told) }
  })

  pi.on("tool_call", async (call, context) => {
    if (!WATCHED.test(call.toolName)) return
    const { decision, reason, context: told } = await hook("before-tool", context, callOf(call))
    const isAllowed = !decision || (decision === "ask" && (await context.ui.confirm("Allow this call?", reason)))
    if (!isAllowed) return { block: true, reason }
    if (told) waiting.set(call.toolCallId, told)
  })

  pi.on("tool_result", async (call, context) => {
    let reply = {}
    if (call.isError) reply = await hook("tool-failed", context, { ...callOf(call), error: textOf(call.content) })
    else if (/^(bash|powershell|edit|write)$/.test(call.toolName)) reply = await hook("tool", context, callOf(call))
    const text = joined(waiting.get(call.toolCallId), reply.context)
    waiting.delete(call.toolCallId)
    if (text) return { content: [...call.content, { type: "text", text }], structuredContent: call.structuredContent }
  })

  pi.on("message_end", ({ message }) => {
    if (message.role === "assistant") lastMessage = textOf(message.content) || lastMessage
  })

  pi.on("agent_before_settle", async ({ entries }, context) => {
    const { reason } = await hook("stop", context, { last_assistant_message: lastMessage })
    if (reason) return { entries: [...entries, { type: "custom_message", ...hidden(reason) }], continue: true }
  })

  pi.on("session_compact", async (_, context) => {
    await hook("pre-compact", context)
    briefing = lastMessage = undefined
  })

  pi.on("session_shutdown", async ({ reason }, context) => {
    if (reason !== "reload") await hook("session-end", context)
  })
}
