"""For each client: how to point it at the mock, how to start it, and what its tools are called."""

import json

from tests.clients.install import NODE
from tests.clients.mock_model import GIST, Call


class Driver:
    package = ""  # Its name in `install.py`, if that is not the client's.
    programs = ()  # More folders for the PATH.
    compact, clear, skill = "/compact", "/clear", "/memkit"
    welcome_keys = ()
    question = None  # What its interface shows when it asks about a call, if hooks can make it.
    approving_keys = ()  # Those that approve in an MCP server's dialog, if it shows one.
    unchecked = ()  # The options with which its interface asks for no permission.

    def __init__(self, machine):
        self.machine = machine
        self.url = machine.model.url

    def settings(self):
        return {}

    def preamble(self):
        """The steps that a model takes before it can call memkit's tools."""
        return {}

    def collect(self):
        """The steps that wait for a subagent."""
        return {}

    def hand_back(self):
        """The steps with which a subagent ends."""
        return {}

    def path(self, name):
        return str(self.machine.project / name)


class ClaudeCode(Driver):
    name = "claude-code"
    resume = ("--continue",)
    interface, ready = ("claude", "--permission-mode=default", "--allowedTools=Bash"), "❯"
    compacted, question = "Compacted", "Do you want to proceed?"
    approving_keys = ("Right", "Space", "Enter", "Enter")
    unchecked = ("--permission-mode=dontAsk",)

    def settings(self):
        state = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["dummy"]},
            "projects": {str(self.machine.project): {"hasTrustDialogAccepted": True}},
        }
        return {".claude.json": json.dumps(state, indent=2)}

    def environment(self):
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def headless(self, prompt, *options):
        return ["claude", "-p", prompt, *options, "--allowedTools", "Bash,Write"]

    def preamble(self):
        return {"tools": Call("ToolSearch", {"query": "+memkit", "max_results": 20})}

    def memory(self, tool, **arguments):
        return Call(f"mcp__memkit__memory_{tool}", arguments)

    def shell(self, command):
        return Call("Bash", {"command": command})

    def read(self, name):
        return Call("Read", {"file_path": self.path(name)})

    def write(self, name, line="new"):
        return Call("Write", {"file_path": self.path(name), "content": f"{line}\n"})

    def subagent(self, prompt):
        arguments = {"description": "Help", "prompt": prompt, "subagent_type": "general-purpose"}
        return Call("Agent", arguments | {"run_in_background": False})


class Codex(Driver):
    name = "codex"
    resume = ("resume", "--last")
    interface, ready = ("codex", "--no-daemon"), "Hooks need review"
    welcome_keys = ("Down", "Enter")  # Trust all and continue.
    skill, compacted = "$memkit", "Context compacted"
    approving_keys, unchecked = ("Enter",), ("--dangerously-bypass-approvals-and-sandbox",)

    def environment(self):
        return {"MOCK_KEY": "dummy"}

    def settings(self):
        return {
            ".codex/config.toml": 'model_provider = "mock"\nsandbox_mode = "workspace-write"\n\n'
            f'[model_providers.mock]\nname = "mock"\nbase_url = "{self.url}/v1"\n'
            'env_key = "MOCK_KEY"\nwire_api = "responses"\n\n'
            f'[projects."{self.machine.project}"]\ntrust_level = "trusted"\n'
        }

    def headless(self, prompt, *options):
        return ["codex", "exec", "--dangerously-bypass-hook-trust", *options, prompt]

    def preamble(self):
        return {"tools": Call("exec", "text(ALL_TOOLS.map((tool) => tool.name))")}

    def memory(self, tool, **arguments):
        return self._call(f"mcp__memkit__memory_{tool}", arguments)

    def shell(self, command):
        return self._call("exec_command", {"cmd": command, "yield_time_ms": 30_000})

    def read(self, name):
        return self.shell(f"cat {name}")

    def write(self, name, line="new"):
        patch = f"*** Begin Patch\n*** Add File: {name}\n+{line}\n*** End Patch"
        return self._call("apply_patch", patch)

    def subagent(self, prompt):
        arguments = {"task_name": "help", "message": prompt, "fork_turns": "none"}
        return Call("spawn_agent", arguments, "collaboration")

    def collect(self):
        return {"collect": Call("wait_agent", {"timeout_ms": 60_000}, "collaboration")}

    def _call(self, tool, arguments):
        return Call("exec", f"text(await tools.{tool}({json.dumps(arguments)}))")


class Gemini(Driver):
    name = "gemini"
    resume = ("--resume", "latest")
    interface, ready = ("gemini",), "Type your message"
    compact, compacted = "/compress", "history compressed"

    def environment(self):
        return {"GOOGLE_GEMINI_BASE_URL": self.url, "GEMINI_API_KEY": "dummy"}

    def settings(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        # Not --yolo, which would hide that memkit's tools need a permission.
        allowed = '[[rule]]\ntoolName = ["run_shell_command", "write_file", "invoke_agent"]\n'
        return {
            ".gemini/settings.json": json.dumps(settings, indent=2),
            ".gemini/trustedFolders.json": json.dumps({str(self.machine.project): "TRUST_FOLDER"}),
            ".gemini/policies/user.toml": allowed
            + 'decision = "allow"\npriority = 100\nallowRedirection = true\n',
        }

    def headless(self, prompt, *options):
        return ["gemini", *options, "-p", prompt]

    def memory(self, tool, **arguments):
        return Call(f"mcp_memkit_memory_{tool}", arguments)

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def read(self, name):
        return Call("read_file", {"file_path": self.path(name)})

    def write(self, name, line="new"):
        return Call("write_file", {"file_path": self.path(name), "content": f"{line}\n"})

    def subagent(self, prompt):
        return Call("invoke_agent", {"agent_name": "generalist", "prompt": prompt})

    def hand_back(self):
        return {"hand back": Call("complete_task", {"result": {"response": "Counted."}})}


class OpenCode(Driver):
    name = "opencode"
    resume = ("--continue",)
    interface, ready = ("opencode",), "Ask anything"
    clear, compacted = "/new", GIST

    def environment(self):
        return {
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "npm_config_fetch_retries": "0",  # With any plugin, it tries to fetch a package.
        }

    def settings(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.url}/v1", "apiKey": "dummy"},
            "models": {"gpt-4.1": {"cost": {"input": 2, "output": 8, "cache_read": 0.5}}},
        }
        settings = {
            "$schema": "https://opencode.ai/config.json",
            "model": "mock/gpt-4.1",
            "provider": {"mock": provider},
        }
        return {".config/opencode/opencode.json": json.dumps(settings, indent=2)}

    def headless(self, prompt, *options):
        return ["opencode", "run", *options, *prompt.split()]

    def memory(self, tool, **arguments):
        return Call(f"memkit_memory_{tool}", arguments)

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run it"})

    def read(self, name):
        return Call("read", {"filePath": self.path(name)})

    def write(self, name, line="new"):
        return Call("write", {"filePath": self.path(name), "content": f"{line}\n"})

    def subagent(self, prompt):
        return Call("task", {"description": "Help", "prompt": prompt, "subagent_type": "general"})


class OpenCode2(OpenCode):
    package = "opencode2"
    interface = ("opencode", "--standalone")
    skill = None  # It has no command for one.
    compacted = "Objective"
    approving_keys, unchecked = ("Enter",), ("--auto",)

    def headless(self, prompt, *options):
        """Through its background service, as by default, which is then stopped."""
        script = 'opencode run "$@"; status=$?; opencode service stop >/dev/null; exit $status'
        return ["sh", "-c", script, "sh", *options, *prompt.split()]

    def shell(self, command):
        return Call("shell", {"command": command})

    def read(self, name):
        return Call("read", {"path": self.path(name)})

    def write(self, name, line="new"):
        return Call("write", {"path": self.path(name), "content": f"{line}\n"})

    def subagent(self, prompt):
        return Call("subagent", {"agent": "general", "description": "Help", "prompt": prompt})


class Pi(Driver):
    name = "pi"
    programs = (NODE / "bin",)
    resume = ("--continue",)
    interface, ready = ("pi",), "gpt-4.1"
    clear, compacted, skill = "/new", "Compacted", "/skill:memkit"
    question = "Allow this call?"
    subagent = None

    def environment(self):
        return {"PI_OFFLINE": "1"}

    def settings(self):
        model = {
            "id": "gpt-4.1",
            "cost": {"input": 2, "output": 8, "cacheRead": 0.5, "cacheWrite": 0},
        }
        provider = {"baseUrl": f"{self.url}/v1", "api": "openai-completions", "apiKey": "dummy"}
        settings = {"defaultProvider": "mock", "defaultModel": "gpt-4.1"}
        settings["compaction"] = {"keepRecentTokens": 1}
        return {
            ".pi/agent/models.json": json.dumps(
                {"providers": {"mock": provider | {"models": [model]}}}
            ),
            ".pi/agent/settings.json": json.dumps(settings),
        }

    def headless(self, prompt, *options):
        return ["pi", "--approve", *options, "-p", prompt]

    def memory(self, tool, **arguments):
        return Call(f"mcp__memkit__memory_{tool}", arguments)

    def shell(self, command):
        return Call("bash", {"command": command})

    def read(self, name):
        return Call("read", {"path": name})

    def write(self, name, line="new"):
        return Call("write", {"path": name, "content": f"{line}\n"})


class Copilot(Driver):
    name = "copilot"
    resume = ("--continue",)
    interface, ready = ("copilot", "--allow-tool=shell"), "commands"
    compacted, question = "Compaction completed", "Do you want to allow"
    approving_keys, unchecked = ("Enter",), ("--allow-all",)

    def environment(self):
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{self.url}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "gpt-4.1",
        }

    def settings(self):
        return {".copilot/config.json": json.dumps({"trustedFolders": [str(self.machine.project)]})}

    def headless(self, prompt, *options):
        return ["copilot", *options, "-p", prompt, "--allow-tool=shell", "--allow-tool=write"]

    def memory(self, tool, **arguments):
        return Call(f"memkit-memory_{tool}", arguments)

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run it"})

    def read(self, name):
        return Call("view", {"path": self.path(name)})

    def write(self, name, line="new"):
        return Call("create", {"path": self.path(name), "file_text": f"{line}\n"})

    def subagent(self, prompt):
        arguments = {"name": "help", "description": "Help", "agent_type": "general-purpose"}
        return Call("task", arguments | {"prompt": prompt, "mode": "sync"})


_ALL = (ClaudeCode, Codex, Copilot, Gemini, OpenCode, OpenCode2, Pi)
DRIVERS = {driver.package or driver.name: driver for driver in _ALL}
