package hmztest

import "encoding/json"

// Team sends a run, "nightly", that has every kind of row in its status at second
// 100, and is over by second 200. Each name and text has the mark at its end.
func (m *Machine) Team(mark string) {
	m.t.Helper()
	const sonnet, haiku = "claude-sonnet-4-5", "claude-haiku-4-5"
	run := Attrs{
		"hmz.run.id":    "nightly" + mark,
		"hmz.workspace": "/shop" + mark,
		"service.name":  "loop" + mark,
		"host.name":     "testbox",
	}
	quoted := func(value any) string {
		text, err := json.Marshal(value)
		m.must(err)
		return string(text)
	}
	asked := func(s Span, prompt string) Span {
		message := object{"role": "user", "parts": []object{{"type": "text", "content": prompt + mark}}}
		return s.With(Attrs{"gen_ai.input.messages": quoted([]object{message})})
	}
	bash := func(in Span, command string, start, end float64) Span {
		return in.Tool("Bash", quoted(object{"command": command}), start, end)
	}
	side := func(in Span, at float64, purpose, outcome, detail string) Span {
		return in.Chat(haiku, at, at+1, 1000, 20).With(Attrs{
			"hmz.purpose":        purpose + mark,
			"hmz.outcome":        outcome,
			"hmz.outcome.detail": detail + mark,
		})
	}
	task := func(in Span, at float64, kind, title, status string) {
		attrs := Attrs{
			"hmz.task.id":     title,
			"hmz.task.type":   kind,
			"hmz.task.title":  title + mark,
			"hmz.task.status": status,
		}
		if kind == "cron" {
			attrs["hmz.task.schedule"] = "*/5 * * * *" + mark
		}
		m.Log(run, in, "hmz.task", at, attrs)
	}

	flow := Span{Trace: "f", ID: "ship", Name: "invoke_workflow ship" + mark, End: 200}
	flow.Attrs = Attrs{"gen_ai.operation.name": "invoke_workflow"}
	plan := asked(Turn("1", "planner"+mark, "plan"+mark, 1, 10), "Plan the discount codes.")
	build := asked(Turn("2", "builder"+mark, "build"+mark, 11, 150), "Build them.")
	scout := asked(build.Subagent("scout"+mark, 60, 120), "Find the price code.")
	digger := asked(scout.Subagent("digger"+mark, 62, 70), "Read cart.go.")
	critic := build.Subagent("critic"+mark, 20, 24).With(Attrs{"hmz.advisor": true})
	member := func(name string, start, end float64) Span {
		return asked(build.Subagent("scanner"+mark, start, end), "Scan "+name).With(Attrs{
			"hmz.task.id":            "scan",
			"gen_ai.conversation.id": name,
		})
	}
	m.Send(run, flow, flow.Child("invoke_workflow review"+mark, 85, 190, flow.Attrs),
		plan, plan.Chat(sonnet, 2, 9, 20_000, 900).With(Attrs{"hmz.effort": "high"}),
		side(plan, 3, "title", "accepted", "accepted"),
		build, build.Chat(sonnet, 12, 19, 185_000, 4200),
		bash(build, "make test"+mark, 65, 140),
		bash(scout, "sleep 20", 95, 115),
		side(build, 13, "suggestion", "refused", "rejected:empty"),
		side(build, 15, "suggestion", "failed", "timeout"),
		side(build, 17, "suggestion", "kept", "skipped"),
		scout, scout.Chat(haiku, 61, 62, 8000, 120), digger, digger.Chat(haiku, 63, 64, 3000, 50),
		critic, critic.Chat("house-model"+mark, 21, 23, 500, 10), member("cart.go", 80, 90), member("tax.go", 81, 130))
	m.Log(run, build, "hmz.todos", 20, Attrs{"hmz.todos.items": quoted([]object{
		{"text": "Add the type" + mark, "status": "done"},
		{"text": "Apply it" + mark, "status": "running"},
		{"text": "Test it" + mark, "status": "pending"},
	})})
	m.Log(run, plan, "hmz.message", 9, Attrs{
		"hmz.message.to":   "builder" + mark,
		"hmz.message.text": "Keep money in whole cents, and round only once, at the very end of the checkout." + mark,
	})
	m.Log(run, build, "hmz.message", 30, Attrs{
		"hmz.message.to":    "tester" + mark,
		"hmz.message.text":  "Cover cart.go." + mark,
		"hmz.message.error": "no such agent" + mark,
	})
	task(plan, 5, "cron", "Look at CI", "running")
	task(plan, 65, "cron", "Look at CI", "fired")
	task(build, 79, "workflow", "scan", "running")
	task(build, 131, "workflow", "scan", "done")
	task(scout, 66, "shell", "Serve the shop", "running")
	task(scout, 119, "shell", "Serve the shop", "stopped")
	task(build, 88, "shell", "Lint", "running")
	task(build, 92, "shell", "Lint", "failed")

	run["host.name"] = "ci-3" + mark
	run["hmz.account"] = "team" + mark
	review := asked(Turn("3", "reviewer"+mark, "review"+mark, 86, 180), "Review the change.")
	m.Send(run, review, review.Chat(sonnet, 87, 89, 30_000, 300), review.Child("ask", 90, 170, Attrs{
		"hmz.waiting": "May I push?" + mark,
	}))
}

// Hostile is text that would drive a terminal, or break a line, if it reached one as it is.
const Hostile = "\x1b[2J\x1b]0;x\a\u009b1m\r\n\t\b\x7f\u202e\u2028界"
