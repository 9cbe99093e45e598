package model

// Redact removes from a summary what a person, a model or a tool wrote, and what was derived from that.
// It leaves no more than a summary of facts without text would have.
func (s *SessionSummary) Redact() {
	s.Title = ""
	s.Doing = ""
	s.Writes = nil
	s.Loops = nil
	for i := range s.Turns {
		s.Turns[i].Title = ""
	}
	for i := range s.Todos {
		s.Todos[i].Text = ""
	}
	for i := range s.Tasks {
		s.Tasks[i].Title = "" // Its Detail is a schedule.
	}
	for _, notes := range [][]Note{s.Handoffs, s.Messages} {
		for i := range notes {
			notes[i].redact()
		}
	}
	for _, intervals := range [][]Interval{s.Flows, s.Calls} {
		for i := range intervals {
			intervals[i].redact()
		}
	}
	for _, findings := range [][]Finding{s.Stalls, s.RetryBursts} {
		for i := range findings {
			findings[i].Subject = ""
		}
	}
	if s.Wait != nil {
		s.Wait.redact()
	}
	if s.Quiet != nil {
		s.Quiet.Subject = ""
	}
}

func (i *Interval) redact() {
	i.Title = ""
	i.Detail = ""
}

func (n *Note) redact() {
	n.Text = ""
	if n.Error != "" {
		n.Error = "not delivered"
	}
}
