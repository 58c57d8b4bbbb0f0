// Package pullrequest holds a workflow for pull requests, and the test that runs its commands.
package pullrequest
