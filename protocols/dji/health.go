package dji

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/skyledger/skyledger/domain/alerting"
	"github.com/skyledger/skyledger/events/point"
)

// maxFaults is more than the 20 that DJI sends, and their names still fit into a metric.
const maxFaults = 32

var (
	faultCode = regexp.MustCompile(`^0[xX]([0-9a-fA-F]{1,16})$`)
	// domains names the first part of a device_type.
	domains = map[string]string{"0": "AIRCRAFT", "1": "PAYLOAD", "2": "REMOTE", "3": "DOCK"}
)

type fault struct {
	Code       string  `json:"code"`
	Level      float64 `json:"level"` // 0 is a notice, which is no alarm
	DeviceType string  `json:"device_type"`
}

// alarm names the fault. One whose code cannot be read is still a fault, and its frame has the code.
func (f *fault) alarm() string {
	domain, _, _ := strings.Cut(f.DeviceType, "-")
	code := "UNKNOWN"
	if digits := faultCode.FindStringSubmatch(f.Code); digits != nil {
		code = "0x" + strings.ToUpper(digits[1])
	}
	return alerting.HealthPrefix + cmp.Or(domains[domain], "DEVICE") + "_" + code
}

// readHealth reads the whole list of a gateway's faults and its aircraft's. A point has one alarm, so each gets a point.
func (m *Message) readHealth(e *envelope) error {
	var health struct{ List *[]fault }
	if json.Unmarshal(e.data, &health) != nil || health.List == nil {
		return errors.New("not an hms with a list of alerts")
	}
	faults := *health.List
	slices.SortStableFunc(faults, func(a, b fault) int { return cmp.Compare(b.Level, a.Level) })
	var alarms, notices []string
	for _, f := range faults {
		switch name := f.alarm(); {
		case slices.Contains(alarms, name) || slices.Contains(notices, name) || len(alarms)+len(notices) == maxFaults:
		case f.Level > 0:
			alarms = append(alarms, name)
		default:
			notices = append(notices, name)
		}
	}
	m.Point.Metrics = point.MetricsOf(
		point.Metric{Name: alerting.HealthMetric, Value: strings.Join(alarms, " ")},
		point.Metric{Name: "hms_notices", Value: strings.Join(notices, " ")},
	)
	for i, alarm := range alarms {
		if i == 0 {
			m.Point.EventType = alarm
			continue
		}
		next := m.Point
		next.EventType, next.Frame = alarm, ""
		m.More = append(m.More, next)
	}
	return nil
}
