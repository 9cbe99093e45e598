package transcripts

// A record is one line of a transcript. The fields are in the order in which
// Claude Code writes them, which matters to readers that stop early.
type record struct {
	ParentUUID    *string `json:"parentUuid"`
	IsSidechain   bool    `json:"isSidechain"`
	PromptID      string  `json:"promptId,omitempty"`
	AgentID       string  `json:"agentId,omitempty"`
	Attachment    object  `json:"attachment,omitempty"`
	Message       any     `json:"message,omitempty"`
	RequestID     string  `json:"requestId,omitempty"`
	Type          string  `json:"type"`
	Subtype       string  `json:"subtype,omitempty"`
	DurationMs    int64   `json:"durationMs,omitempty"`
	UUID          string  `json:"uuid"`
	Timestamp     string  `json:"timestamp"`
	ToolUseResult any     `json:"toolUseResult,omitempty"`
	SourceUUID    string  `json:"sourceToolAssistantUUID,omitempty"`
	UserType      string  `json:"userType"`
	Entrypoint    string  `json:"entrypoint"`
	Cwd           string  `json:"cwd"`
	SessionID     string  `json:"sessionId"`
	Version       string  `json:"version"`
	GitBranch     string  `json:"gitBranch"`
}

// A note is a bookkeeping line. It is outside the chain of uuids, and not every
// kind has a timestamp.
type note struct {
	Type       string   `json:"type"`
	LastPrompt string   `json:"lastPrompt,omitempty"`
	LeafUUID   string   `json:"leafUuid,omitempty"`
	SessionID  string   `json:"sessionId"`
	ID         string   `json:"id,omitempty"`
	Timestamp  string   `json:"timestamp,omitempty"`
	Params     object   `json:"params,omitempty"`
	Tail       []string `json:"tail,omitempty"`
}

type userMessage struct {
	Role    string `json:"role"`
	Content any    `json:"content"` // a string, or blocks
}

type assistantMessage struct {
	Model        string  `json:"model"`
	ID           string  `json:"id"`
	Type         string  `json:"type"`
	Role         string  `json:"role"`
	Content      []block `json:"content"`
	StopReason   *string `json:"stop_reason"`
	StopSequence *string `json:"stop_sequence"`
	Usage        usage   `json:"usage"`
}

// A block is a text, thinking, tool_use or tool_result content block.
type block struct {
	ToolUseID string `json:"tool_use_id,omitempty"`
	Type      string `json:"type"`
	Text      string `json:"text,omitempty"`
	Thinking  string `json:"thinking,omitempty"`
	Signature string `json:"signature,omitempty"`
	ID        string `json:"id,omitempty"`
	Name      string `json:"name,omitempty"`
	Input     object `json:"input,omitempty"`
	Content   any    `json:"content,omitempty"`
	IsError   bool   `json:"is_error,omitempty"`
}

// tokens are the four disjoint counts that a response is billed for.
type tokens struct {
	Input      int `json:"input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	Output     int `json:"output_tokens"`
}

type usage struct {
	tokens
	ServiceTier   string `json:"service_tier"`
	CacheCreation struct {
		Hour        int `json:"ephemeral_1h_input_tokens"`
		FiveMinutes int `json:"ephemeral_5m_input_tokens"`
	} `json:"cache_creation"`
}

type object = map[string]any
