// Written by `memkit setup`. This client has no command hooks, so this file runs memkit's for it.
import { execFile } from "node:child_process"

const PROGRAM = ["memkit"]
const OPTIONS = []

// A hook that fails answers nothing, so that the work goes on.
const runHook = (event, payload, isAttended) =>
  new Promise((resolve) => {
    if (process.env.MEMKIT_HEADLESS) return resolve({})
    const [program, ...words] = [...PROGRAM, "hook", event, ...OPTIONS]
    const env = { ...process.env, MEMKIT_ATTENDED: String(isAttended ?? "") }
    const child = execFile(program, words, { cwd: payload.cwd, env, timeout: 10_000 }, (_, output) => {
      try {
        resolve(JSON.parse(output))
      } catch {
        resolve({})
      }
    })
    child.stdin?.on("error", () => {})
    child.stdin?.end(JSON.stringify(payload))
  })

const joined = (...texts) => texts.filter(Boolean).join("\n\n")

