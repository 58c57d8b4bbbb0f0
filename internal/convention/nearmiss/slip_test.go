package nearmiss_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/podfit/podfit/internal/convention/nearmiss"
)

func TestSlip(t *testing.T) {
	for pair, want := range map[string]bool{
		"standrad standard": true, "gp-3 gp3": true, "local-disk local-disks": true, "fast-sdd fast-ssd": true, "default-schedular default-scheduler": true,
		"mssql-data mysql-data": false, "local-ssd local-hdd": false, "worker-west worker-east": false, "data-prev data-prod": false, "cold gold": false,
		"gp2 gp3": false, "same same": false,
	} {
		a, b, _ := strings.Cut(pair, " ")
		assert.Equal(t, want, nearmiss.Slip(a, b), pair)
	}
}
