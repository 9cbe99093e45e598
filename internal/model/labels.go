package model

import "cmp"

// Labels say whose work something is.
type Labels struct {
	Run       string `json:"Run,omitempty"`
	Agent     string `json:"Agent,omitempty"`
	Role      string `json:"Role,omitempty"`
	Workspace string `json:"Workspace,omitempty"`
	Project   string `json:"Project,omitempty"`  // the repository, as host/owner/name or a path; outside git, the folder
	Checkout  string `json:"Checkout,omitempty"` // the root of the clone or worktree
	Main      string `json:"Main,omitempty"`     // for a worktree, the checkout that it was made from
	Branch    string `json:"Branch,omitempty"`
	Account   string `json:"Account,omitempty"`
	Host      string `json:"Host,omitempty"`
	CLI       string `json:"CLI,omitempty"`
	Service   string `json:"Service,omitempty"`
	Launch    string `json:"Launch,omitempty"`
	User      string `json:"User,omitempty"` // whose token a team's server received it with; no producer can state it
	// Attributes are the other attributes of the telemetry's resource: see EncodeAttributes.
	Attributes string `json:"Attributes,omitempty"`
}

// Fill sets each empty label from other, but takes no project or checkout of another workspace.
func (l *Labels) Fill(other *Labels) {
	l.Run = cmp.Or(l.Run, other.Run)
	l.Agent = cmp.Or(l.Agent, other.Agent)
	l.Role = cmp.Or(l.Role, other.Role)
	l.Workspace = cmp.Or(l.Workspace, other.Workspace)
	if other.Workspace == "" || other.Workspace == l.Workspace {
		l.Project = cmp.Or(l.Project, other.Project)
		l.Checkout = cmp.Or(l.Checkout, other.Checkout)
		l.Main = cmp.Or(l.Main, other.Main)
	}
	l.Branch = cmp.Or(l.Branch, other.Branch)
	l.Account = cmp.Or(l.Account, other.Account)
	l.Host = cmp.Or(l.Host, other.Host)
	l.CLI = cmp.Or(l.CLI, other.CLI)
	l.Service = cmp.Or(l.Service, other.Service)
	l.Launch = cmp.Or(l.Launch, other.Launch)
	l.User = cmp.Or(l.User, other.User)
	if other.Attributes != "" && other.Attributes != l.Attributes {
		l.Attributes = joinAttributes(l.Attributes, other.Attributes)
	}
}

// Qualify makes the id of one of this work's sessions unique, since two users may each have a session of that id.
func (l *Labels) Qualify(session string) string {
	if l.User == "" {
		return session
	}
	return l.User + "\x00" + session
}
