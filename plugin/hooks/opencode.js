const WATCHED = /^(bash|shell|read|edit|write|(apply_)?patch|memkit_memory_\w+)$/
const WRITING = /^(edit|write|(apply_)?patch)$/

// What both versions of OpenCode need. They differ in how a session is looked up and a message shown.
const bridge = (directory, lookUp, show) => {
  const conversations = new Map()
  const waiting = new Map() // By tool call, what goes with its result.

  const open = async (id) => {
    const { parentID, isAttended } = (await lookUp(id).catch(() => undefined)) ?? {}
    if (!parentID) return { names: { session_id: id }, isAttended }
    return { names: { session_id: (await of(parentID)).names.session_id, agent_id: id } }
  }

  const of = (id) => {
    if (!conversations.has(id)) conversations.set(id, open(id))
    return conversations.get(id)
  }

  const hook = async (event, id, fields = {}) => {
    const { names, isAttended } = await of(id)
    const reply = await runHook(event, { cwd: directory, ...names, ...fields }, isAttended)
    if (reply.message) show(reply.message, names.session_id)
    return reply
  }

  // It is kept, so that the system prompt stays the same and the provider can cache it.
  const briefing = async (id) => {
    const conversation = await of(id)
    conversation.briefing ??= hook(conversation.names.agent_id ? "subagent-start" : "session-start", id)
    return (await conversation.briefing).context
  }

  return {
    of,
    hook,
    briefing,
    has: (id) => conversations.has(id),

    async prompt(id, prompt) {
      await briefing(id)
      return (await hook("prompt", id, { prompt })).context
    },

    async before(id, callID, tool_name, tool_input) {
      if (!WATCHED.test(tool_name)) return
      const reply = await hook("before-tool", id, { tool_name, tool_input })
      if (reply.decision) throw new Error(reply.reason)
      if (reply.context) waiting.set(callID, reply.context)
    },

    // `exit` is a command's status.
    async after(id, callID, tool_name, tool_input, exit, error) {
      let reply = {}
      if (WRITING.test(tool_name) || exit === 0) reply = await hook("tool", id, { tool_name, tool_input })
      if (exit) reply = await hook("tool-failed", id, { tool_name, tool_input, error })
      const context = joined(waiting.get(callID), reply.context)
      waiting.delete(callID)
      return context
    },

    // It gives what the agent has still to mend, if anything.
    async stop(id) {
      const { names, lastMessage } = await of(id)
      return !names.agent_id && (await hook("stop", id, { last_assistant_message: lastMessage })).reason
    },

    async compacted(id) {
      Object.assign(await of(id), { briefing: undefined, lastMessage: undefined })
    },

    async end() {
      for (const [id, one] of conversations) if (!(await one).names.agent_id) await hook("session-end", id)
    },
  }
}

// OpenCode 1.
const server = async ({ client, directory }) => {
  const memkit = bridge(
    directory,
    async (id) => (await client.session.get({ path: { id } })).data,
    (message) => client.tui.showToast({ body: { message, variant: "info" } }).catch(() => {}),
  )
  const stopping = new Set()

  return {
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const briefing = sessionID && (await memkit.briefing(sessionID))
      if (briefing) system.push(briefing)
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      const conversation = await memkit.of(sessionID)
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = conversation.command ?? joined(...typed.map((part) => part.text))
      conversation.command = undefined
      const text = await memkit.prompt(sessionID, prompt)
      const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}m` // Parts are ordered by id.
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },

    // By the time of the message, a command has been replaced with its whole template.
    "command.execute.before": async (input) => {
      const conversation = await memkit.of(input.sessionID)
      conversation.command = `/${input.command} ${input.arguments}`.trim()
    },

    "tool.execute.before": ({ tool, sessionID, callID }, { args }) => memkit.before(sessionID, callID, tool, args),

    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      const exit = tool === "bash" ? result.metadata?.exit : undefined
      const context = await memkit.after(sessionID, callID, tool, args, exit, result.output)
      if (context) result.output = joined(result.output, context)
    },

    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.OPENCODE_SESSION_ID = (await memkit.of(sessionID)).names.session_id
    },

    "experimental.text.complete": async ({ sessionID }, { text }) => {
      Object.assign(await memkit.of(sessionID), { lastMessage: text })
    },

    "experimental.session.compacting": async ({ sessionID }) => {
      await memkit.hook("pre-compact", sessionID)
    },

    event: async ({ event: { type, properties } }) => {
      const id = properties?.sessionID
      if (!memkit.has(id)) return
      if (type === "session.compacted") await memkit.compacted(id)
      if (type === "session.idle") {
        const stop = memkit.stop(id)
        stopping.add(stop)
        const text = await stop
        const body = { parts: [{ type: "text", text }] }
        if (text) await client.session.promptAsync({ path: { id }, body }).catch(() => {})
        stopping.delete(stop)
      }
    },

    dispose: async () => {
      await Promise.all(stopping)
      await memkit.end()
    },
  }
}

// OpenCode 2.
const setup = async ({ session, tool, event, location }) => {
  if (!session?.hook) return // OpenCode 1 calls this too, with less.
  // A message is input too, and would keep a running turn from ending. So it waits for that.
  const messages = new Map()
  const memkit = bridge(
    location.directory,
    async (sessionID) => {
      const { parentID, agent } = await session.get({ sessionID })
      return { parentID, isAttended: agent ? undefined : false } // Only `opencode run` names no agent.
    },
    (text, id) => messages.set(id, joined(messages.get(id), text)),
  )

  await session.hook("context", async ({ sessionID, system }) => {
    const text = await memkit.briefing(sessionID)
    if (text) system.push({ type: "text", text })
  })

  await session.hook("prompt", async ({ sessionID, prompt }) => {
    const text = await memkit.prompt(sessionID, prompt.text)
    if (text) await session.synthetic({ sessionID, text, resume: false })
  })

  await session.hook("compaction", async ({ sessionID }) => {
    await memkit.hook("pre-compact", sessionID)
    await memkit.compacted(sessionID)
  })

  await session.hook("experimental.idle", async ({ sessionID }) => {
    const text = await memkit.stop(sessionID)
    if (text) await session.synthetic({ sessionID, text })
  })

  await tool.hook("execute.before", (call) => memkit.before(call.sessionID, call.id, call.tool, call.input))

  await tool.hook("execute.after", async (call) => {
    if (call.status !== "completed") return
    const { result } = call
    const exit = call.tool === "shell" ? result.metadata?.exit : undefined
    const text = await memkit.after(call.sessionID, call.id, call.tool, call.input, exit, result.output?.output)
    const content = typeof result.content === "string" ? [{ type: "text", text: result.content }] : result.content
    if (text) call.result = { ...result, content: [...(content ?? []), { type: "text", text }] }
  })

  const watch = async () => {
    for await (const { type, data } of event.subscribe()) {
      const sessionID = data?.sessionID
      if (!memkit.has(sessionID)) continue
      if (type === "session.text.ended") Object.assign(await memkit.of(sessionID), { lastMessage: data.text })
      const text = type === "session.execution.succeeded" && messages.get(sessionID)
      if (text && messages.delete(sessionID))
        await session.synthetic({ sessionID, text, description: text, resume: false }).catch(() => {})
    }
  }
  watch().catch(() => {})
  return memkit.end
}

export default { id: "memkit", server, setup }
