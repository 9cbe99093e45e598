package launch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/hmz/hmz/internal/agent/gateway"
	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/otelexport"
)

// fileCLIs are the commands whose work may be known only from their files, which carry no labels.
// Each has the name of its CLI in sessions.
var fileCLIs = map[string]string{
	"cline":    "cline",
	"kilo":     "kilo",
	"kilocode": "kilo",
	"openclaw": "openclaw",
	"qwen":     "qwen",
}

// claimTimeout bounds the reading of the agents' files after a command has ended.
const claimTimeout = 15 * time.Second

// A history is a service that answers from this machine's store.
type history interface {
	api.Service
	Select(context.Context, api.Selection) (*model.Result, error)
}

// A claim is a turn that the command took.
type claim struct {
	session string
	start   model.Time
}

// claims finds the turns of a command that has just ended, if it has not labelled them itself.
//
// They are those that its CLI began meanwhile, in the command's folder. If several sessions have
// such turns, the command's is the one whose prompt is among its arguments.
func (l *Launch) claims(
	ctx context.Context, local *gateway.Store, name string, labels *model.Labels, began time.Time,
) ([]claim, error) {
	cli := fileCLIs[name]
	if cli == "" || local == nil {
		return nil, nil
	}
	service, ok := local.Service.(history)
	if !ok {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), claimTimeout)
	defer cancel()
	// The files have whole milliseconds.
	since := api.MomentOf(began.Truncate(time.Millisecond))
	work, err := service.Select(ctx, api.Selection{Everywhere: true, Start: since})
	if err != nil {
		return nil, fmt.Errorf("the command's turns are not labelled: %w", err)
	}

	bySession := map[string][]claim{}
	for _, s := range work.Sessions {
		if s.CLI != cli || len(s.Lineage) > 0 {
			continue
		}
		if s.Launch == labels.Launch {
			return nil, nil
		}
		// OpenClaw works in its agent's folder, wherever it is called.
		if s.Workspace != labels.Workspace && cli != "openclaw" && !l.hasArgument(s.Workspace) {
			continue
		}
		for _, turn := range s.Turns {
			if turn.Counts() {
				bySession[s.Session] = append(bySession[s.Session], claim{s.Session, turn.Start})
			}
		}
	}

	sessions := slices.Sorted(maps.Keys(bySession))
	if len(sessions) > 1 {
		sessions, err = l.prompted(ctx, service, api.Selection{Sessions: sessions, Start: since})
		if err != nil || len(sessions) != 1 {
			err = cmp.Or(err, fmt.Errorf("%d sessions of %s could be its own", len(bySession), cli))
			return nil, fmt.Errorf("the command's turns are not labelled: %w", err)
		}
	}
	if len(sessions) == 0 {
		return nil, nil
	}
	return bySession[sessions[0]], nil
}

// hasArgument reports whether an argument of the command names a folder.
func (l *Launch) hasArgument(folder string) bool {
	return slices.ContainsFunc(l.Command.Args[1:], func(argument string) bool {
		path, err := filepath.Abs(argument)
		return err == nil && path == folder
	})
}

// prompted lists the selected sessions that were prompted with one of the command's arguments.
func (l *Launch) prompted(ctx context.Context, service api.Service, selection api.Selection) ([]string, error) {
	feed, err := service.Feed(ctx, api.FeedRequest{Selection: selection, Kind: "prompt"})
	if err != nil {
		return nil, err
	}
	var sessions []string
	for _, prompt := range feed.Entries {
		isGiven := slices.ContainsFunc(l.Command.Args[1:], func(argument string) bool {
			// Kilo puts quotes around an argument that has spaces.
			return argument != "" && (prompt.Text == mask.Title(argument) || prompt.Text == mask.Title(`"`+argument+`"`))
		})
		if isGiven && prompt.Subagent == "" && !slices.Contains(sessions, prompt.Session) {
			sessions = append(sessions, prompt.Session)
		}
	}
	return sessions, nil
}

// label puts an instant into a turn, which takes the labels of the tracer's resource from it.
func (c claim) label(tracer trace.Tracer) {
	at := trace.WithTimestamp(c.start.UTC())
	session := trace.WithAttributes(otelexport.Texts("gen_ai.conversation.id", c.session)...)
	_, span := tracer.Start(context.Background(), "hmz run", at, session)
	span.End(at)
}
