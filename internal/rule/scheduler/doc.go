// Package scheduler has the rules about what happens before and after the filters: gates, queues, gangs and preemption,
// and about what the real scheduler has recorded.
package scheduler
