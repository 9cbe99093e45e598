package doctor

import (
	"context"
	"errors"
	"time"

	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/team"
)

// lateAfter is the age from which work that a server lacks is a problem.
const lateAfter = time.Minute

func (r *Report) checkTeam(ctx context.Context, s *config.Settings, backlogs map[string]*team.Backlog, running bool) {
	if s.Store != "" && s.Team != "" {
		r.add("team", problem, "only the embedded store is sent to a team's server, and the setting store names another")
	}
	for _, to := range team.Destinations(s) {
		person, err := team.Hello(ctx, &to, s.Home)
		switch {
		case errors.Is(err, team.ErrOwnServer):
			continue
		case err != nil:
			r.add("team", problem, "%v", err)
		case person.User == "":
			r.add("team", ok, "%s takes this machine's work, as that of no user", to.Name())
		default:
			r.add("team", ok, "%s takes this machine's work, as that of %s (%s)", to.Name(), person.User, person.Role)
		}
		if backlog := backlogs[to.URL]; backlog != nil {
			r.checkBacklog(backlog, running)
		}
	}
}

func (r *Report) checkBacklog(b *team.Backlog, running bool) {
	switch {
	case b.Sessions == 0:
		r.add("team", ok, "%s", b)
	case running && time.Since(b.Since) < lateAfter:
		r.add("team", note, "%s", b)
	default:
		r.add("team", problem, "%s: hmz sync", b)
	}
	if b.Mixed > 0 {
		r.add("team", note, "%s", b.MixedNote())
	}
}
