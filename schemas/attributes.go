package schemas

// Labels, on a resource, a span or a log record.
const (
	RunID     = "hmz.run.id"
	Agent     = "hmz.agent"
	Role      = "hmz.role"
	Workspace = "hmz.workspace"
	Branch    = "hmz.branch"
	Account   = "hmz.account"
	LaunchID  = "hmz.launch.id" // Set by hmz run: which launch the process belongs to.
	Person    = "hmz.person"    // True if the turn is a person's.
)

// What the GenAI conventions do not say of a model call.
const (
	Effort        = "hmz.effort"
	ServiceTier   = "hmz.service_tier"
	CacheWrite1h  = "hmz.usage.cache_write_1h.input_tokens" // Part of the cache writes.
	CostUSD       = "hmz.cost_usd"                          // Used if hmz has no price, and else compared with its own.
	ContextWindow = "hmz.context_window"
	WebSearches   = "hmz.usage.web_searches" // Those that the provider made, and bills.
	InferenceGeo  = "hmz.inference_geo"      // "us" for US-only inference.
)

// A side request and how it ended, on a span or a log record.
const (
	Purpose       = "hmz.purpose"
	Outcome       = "hmz.outcome" // accepted, kept, refused, skipped or failed.
	OutcomeDetail = "hmz.outcome.detail"
)

// The log event that announces an open span. It has the span's ids, its start
// as the time, and its attributes. Repeated, it is a heartbeat.
const (
	EventSpanStart = "hmz.span.start"
	SpanName       = "hmz.span.name"
	SpanParentID   = "hmz.span.parent_id"
)

// The event, in a log or on a span, that passes control to another agent.
const (
	EventHandoff = "hmz.handoff"
	HandoffFrom  = "hmz.handoff.from" // By default the agent of the turn.
	HandoffTo    = "hmz.handoff.to"
)

// The event of a message between agents.
const (
	EventMessage = "hmz.message"
	MessageFrom  = "hmz.message.from" // By default the agent of the turn.
	MessageTo    = "hmz.message.to"
	MessageText  = "hmz.message.text"
	MessageError = "hmz.message.error" // Why it was not delivered.
)

// The event that replaces a session's todo list.
const (
	EventTodos = "hmz.todos"
	TodoItems  = "hmz.todos.items" // JSON: [{"text": "…", "status": "pending", "running" or "done"}].
)

// The event of a change in background work.
const (
	EventTask    = "hmz.task"
	TaskID       = "hmz.task.id"   // Also on the invoke_agent span of each of a workflow's subagents.
	TaskType     = "hmz.task.type" // shell, workflow or cron.
	TaskTitle    = "hmz.task.title"
	TaskStatus   = "hmz.task.status" // running, done, stopped or failed; for cron, also fired.
	TaskSchedule = "hmz.task.schedule"
)

// The event of something that the owner did to a session: hmz send or hmz stop.
const (
	EventAction  = "hmz.action"
	ActionName   = "hmz.action.name"   // send, stop or keep.
	ActionResult = "hmz.action.result" // Such as delivered, queued or failed.
	ActionText   = "hmz.action.text"   // The message, or why the agent was stopped.
	ActionError  = "hmz.action.error"
	ActionBy     = "hmz.action.by" // The agent that asked for it, if not the owner.
)

// The span of a program that an agent has started. Its name is the program's.
const (
	ProgramID      = "process.pid"
	ProgramCommand = "process.command_line"
	// ProgramUsage marks it. It is JSON: {"ppid": 1, "cpu": seconds, "samples": [[ms since its start, ms of CPU, resident bytes]]}.
	ProgramUsage = "hmz.program.usage"
)

// Attributes that give a span a meaning of its own.
const (
	Waiting  = "hmz.waiting"       // The span is a wait on a person; the value says for what.
	Advisor  = "hmz.advisor"       // True if the nested invoke_agent span is a background reviewer.
	Launcher = "hmz.launcher"      // True if the invoke_agent span stands for a command that hmz run started.
	ExitCode = "process.exit.code" // On that span: how the command ended, as a shell gives it.
)
