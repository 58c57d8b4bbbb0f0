// Package kueue holds podfit's model of Kueue against decisions that were recorded from Kueue's real controller.
package kueue
