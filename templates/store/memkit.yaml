# Settings of this memory. `memkit config` lists them all, and changes one.
format: 1

policy:
  # What becomes of an agent's write: direct, propose or deny.
  agents: direct
  # The same for single agents, such as {"agent:scout": deny}.
  actors: {}
  # Kinds that an agent can only propose.
  gated: [rule, skill]
  # Names and SSH public keys. With one or more, approvals must be signed.
  approvers: {}

sync:
  # Sync in the background after each write.
  auto: false

prune:
  # `memkit prune` archives entries that went unseen for this many days.
  days: 90

# Dollars, such as {session: 5, day: 20, month: 200}.
budgets: {}
