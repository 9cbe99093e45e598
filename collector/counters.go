package collector

import "time"

// Health is what a collector has done since it was made.
type Health struct {
	Accepted int64 // Spans, log records and metric points that were acknowledged.
	Rejected int64 // Those left out of an acknowledged request as absurd.

	Refused  int64 // Requests that were undecodable or too large.
	Deferred int64 // Requests that were told to come again: overload, or a failing store.

	Lines      int64 // Records read from files.
	Skipped    int64 // Records of files that could not be read.
	Unreadable int64 // Folders and files that cannot be read now.

	Queue, QueueLimit int64 // Bytes of the requests now being decoded or committed.

	Commits, FailedCommits int64
	CommitTime             time.Duration // Of all commits.
}
