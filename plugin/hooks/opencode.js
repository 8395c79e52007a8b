// Written by `memkit setup`. OpenCode has no command hooks, so this plugin runs them for it.
import { execFile } from "node:child_process"

const PROGRAM = ["memkit"]
const OPTIONS = ["--client", "opencode"]
const WATCHED = /^(bash|read|edit|write|apply_patch|memkit_memory_\w+)$/
const WRITING = /^(edit|write|apply_patch)$/

export const Memkit = async ({ client, directory }) => {
  const conversations = new Map()
  const waiting = new Map() // By tool call, what goes with its result.
  const stopping = new Set()

  // A hook that fails answers nothing, so that the work goes on.
  const hook = (event, conversation, fields = {}) =>
    new Promise((resolve) => {
      const [program, ...words] = [...PROGRAM, "hook", event, ...OPTIONS]
      const child = execFile(program, words, { cwd: directory, timeout: 10_000 }, (_, output) => {
        try {
          const reply = JSON.parse(output)
          const body = { message: reply.message, variant: "info" }
          if (reply.message) client.tui.showToast({ body }).catch(() => {})
          resolve(reply)
        } catch {
          resolve({})
        }
      })
      child.stdin?.on("error", () => {})
      child.stdin?.end(JSON.stringify({ cwd: directory, ...conversation.names, ...fields }))
    })

  const open = async (id) => {
    const parent = (await client.session.get({ path: { id } }).catch(() => ({}))).data?.parentID
    if (!parent) return { names: { session_id: id } }
    return { names: { session_id: (await conversationOf(parent)).names.session_id, agent_id: id } }
  }

  const conversationOf = (id) => {
    if (!conversations.has(id)) conversations.set(id, open(id))
    return conversations.get(id)
  }

  // It is kept, so that the system prompt stays the same and the provider can cache it.
  const briefingOf = async (conversation) => {
    const event = conversation.names.agent_id ? "subagent-start" : "session-start"
    conversation.briefing ??= hook(event, conversation)
    return (await conversation.briefing).context
  }

  const joined = (...texts) => texts.filter(Boolean).join("\n\n")

  return {
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const briefing = sessionID && (await briefingOf(await conversationOf(sessionID)))
      if (briefing) system.push(briefing)
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      const conversation = await conversationOf(sessionID)
      await briefingOf(conversation)
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = conversation.command ?? joined(...typed.map((part) => part.text))
      conversation.command = undefined
      const { context } = await hook("prompt", conversation, { prompt })
      if (!context) return
      const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}m` // Parts are ordered by id.
      parts.push({ id, sessionID, messageID: message.id, type: "text", text: context, synthetic: true })
    },

    // By the time of the message, a command has been replaced with its whole template.
    "command.execute.before": async (input) => {
      const conversation = await conversationOf(input.sessionID)
      conversation.command = `/${input.command} ${input.arguments}`.trim()
    },

    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      if (!WATCHED.test(tool)) return
      const call = { tool_name: tool, tool_input: args }
      const reply = await hook("before-tool", await conversationOf(sessionID), call)
      if (reply.decision) throw new Error(reply.reason)
      if (reply.context) waiting.set(callID, reply.context)
    },

    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      const conversation = await conversationOf(sessionID)
      const call = { tool_name: tool, tool_input: args }
      let reply = {}
      const hasPassed = tool === "bash" && result.metadata?.exit === 0
      if (WRITING.test(tool) || hasPassed) reply = await hook("tool", conversation, call)
      if (tool === "bash" && result.metadata?.exit)
        reply = await hook("tool-failed", conversation, { ...call, error: result.output })
      const context = joined(waiting.get(callID), reply.context)
      waiting.delete(callID)
      if (context) result.output = joined(result.output, context)
    },

    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.OPENCODE_SESSION_ID = (await conversationOf(sessionID)).names.session_id
    },

    "experimental.text.complete": async ({ sessionID }, { text }) => {
      const conversation = await conversationOf(sessionID)
      conversation.lastMessage = text
    },

    "experimental.session.compacting": async ({ sessionID }) => {
      await hook("pre-compact", await conversationOf(sessionID))
    },

    event: async ({ event: { type, properties } }) => {
      const conversation = await conversations.get(properties?.sessionID)
      if (!conversation) return
      if (type === "session.compacted") conversation.briefing = conversation.lastMessage = undefined
      if (type === "session.idle" && !conversation.names.agent_id) {
        const stop = hook("stop", conversation, { last_assistant_message: conversation.lastMessage })
        stopping.add(stop)
        const { reason } = await stop
        const [path, parts] = [{ id: properties.sessionID }, [{ type: "text", text: reason }]]
        if (reason) await client.session.promptAsync({ path, body: { parts } }).catch(() => {})
        stopping.delete(stop)
      }
    },

    dispose: async () => {
      const all = await Promise.all(conversations.values())
      await Promise.all(stopping)
      for (const one of all) if (!one.names.agent_id) await hook("session-end", one)
    },
  }
}
