"""The public library, which `memkit` exports. What is not named here may change."""

from memkit.agents.setup.plan import SetupPlan, apply_setup, plan_setup
from memkit.anchors.drift import Drift
from memkit.anchors.entries import staleness
from memkit.branches.proposals import Proposal
from memkit.checks.report import ChangeReport
from memkit.conversations.told import Use, told_in, use_of
from memkit.importers.importing import import_path
from memkit.importers.report import ImportReport
from memkit.index.told import Told
from memkit.learn.run import Learned, learn
from memkit.memory.diffs import entry_at
from memkit.memory.hand_edits import save
from memkit.memory.opt_out import opt_in, opt_out
from memkit.memory.projects import ProjectSummary, list_projects, merge_projects, rename_project
from memkit.memory.settings import get_setting, set_setting
from memkit.memory.undo import undo
from memkit.model.change import Written
from memkit.model.difference import Difference
from memkit.model.entry import Entry
from memkit.model.errors import (
    Ambiguous,
    InvalidInput,
    MemkitError,
    NotFound,
    Outdated,
    Refused,
    SecretFound,
    StateError,
)
from memkit.overview.digest import Digest, digest
from memkit.overview.status import Status, status
from memkit.proposals.create import amend, propose
from memkit.proposals.decide import approve, reject, withdraw
from memkit.proposals.diff import diff
from memkit.proposals.find import list_decisions, list_proposals, search_pending
from memkit.proposals.preview import Preview, preview
from memkit.proposals.unreviewed import mark_reviewed
from memkit.proposals.unsigned import Unsigned, adopt, list_unsigned, revert
from memkit.purge.follow import Applied, apply_purge
from memkit.purge.run import Purge, purge_texts
from memkit.queries.log import LogEntry, log
from memkit.recall.answers import Answer, Briefing
from memkit.recall.briefing import briefing
from memkit.recall.deliver import Conversation
from memkit.recall.explain import Explanation, why
from memkit.recall.moments import Recalled, recall_for
from memkit.search.hit import Hit
from memkit.store import Store
from memkit.sync.clone import clone_store
from memkit.sync.purges import PurgeWaiting
from memkit.sync.report import SyncReport
from memkit.sync.run import sync_store
from memkit.team.membership import join_team, leave_team, mute
from memkit.team.sharing import Shared, share
from memkit.team.standing import Teams, list_teams
from memkit.team.syncing import TeamSync, sync_teams
from memkit.upkeep.check import CheckReport, check, fix
from memkit.upkeep.check_changes import check_diff, check_staged
from memkit.upkeep.consolidate import Consolidation, consolidate
from memkit.upkeep.export import export
from memkit.upkeep.promote import Promotion, promote, promote_entry
from memkit.upkeep.prune import Pruning, prune
from memkit.upkeep.publish import Publication, plan_publication, publish
from memkit.view.teams.joined import Joined
from memkit.work.costs.add import add_cost
from memkit.work.costs.budgets import Budget, check_budgets
from memkit.work.costs.report import Cost, CostReport, cost_of, cost_report
from memkit.work.costs.usage import UsageRead, import_costs
from memkit.work.handoff import Handoff
from memkit.work.job_changes import complete_job, park_job, start_job
from memkit.work.jobs import Job, list_jobs
from memkit.work.resume import Resumable, resumable, resume
from memkit.work.session_changes import end_session, start_session, update_session
from memkit.work.sessions import Session, list_sessions
from memkit.write.batch import Batch, batch

__all__ = [
    "Ambiguous",
    "Answer",
    "Applied",
    "Batch",
    "Briefing",
    "Budget",
    "ChangeReport",
    "CheckReport",
    "Consolidation",
    "Conversation",
    "Cost",
    "CostReport",
    "Difference",
    "Digest",
    "Drift",
    "Entry",
    "Explanation",
    "Handoff",
    "Hit",
    "ImportReport",
    "InvalidInput",
    "Job",
    "Joined",
    "Learned",
    "LogEntry",
    "MemkitError",
    "NotFound",
    "Outdated",
    "Preview",
    "ProjectSummary",
    "Promotion",
    "Proposal",
    "Pruning",
    "Publication",
    "Purge",
    "PurgeWaiting",
    "Recalled",
    "Refused",
    "Resumable",
    "SecretFound",
    "Session",
    "SetupPlan",
    "Shared",
    "StateError",
    "Status",
    "Store",
    "SyncReport",
    "TeamSync",
    "Teams",
    "Told",
    "Unsigned",
    "UsageRead",
    "Use",
    "Written",
    "add_cost",
    "adopt",
    "amend",
    "apply_purge",
    "apply_setup",
    "approve",
    "batch",
    "briefing",
    "check",
    "check_budgets",
    "check_diff",
    "check_staged",
    "clone_store",
    "complete_job",
    "consolidate",
    "cost_of",
    "cost_report",
    "diff",
    "digest",
    "end_session",
    "entry_at",
    "export",
    "fix",
    "get_setting",
    "import_costs",
    "import_path",
    "join_team",
    "learn",
    "leave_team",
    "list_decisions",
    "list_jobs",
    "list_projects",
    "list_proposals",
    "list_sessions",
    "list_teams",
    "list_unsigned",
    "log",
    "mark_reviewed",
    "merge_projects",
    "mute",
    "opt_in",
    "opt_out",
    "park_job",
    "plan_publication",
    "plan_setup",
    "preview",
    "promote",
    "promote_entry",
    "propose",
    "prune",
    "publish",
    "purge_texts",
    "recall_for",
    "reject",
    "rename_project",
    "resumable",
    "resume",
    "revert",
    "save",
    "search_pending",
    "set_setting",
    "share",
    "staleness",
    "start_job",
    "start_session",
    "status",
    "sync_store",
    "sync_teams",
    "told_in",
    "undo",
    "update_session",
    "use_of",
    "why",
    "withdraw",
]
