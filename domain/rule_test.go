package domain_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

func TestRuleTerms(t *testing.T) {
	for given, want := range map[string]string{
		`{"type":"OVERSPEED","above":30}`:                                `{"type":"OVERSPEED","above":30,"clearAt":27,"severity":"warning"}`,
		`{"type":"LONG_STOP","durationS":9}`:                             `{"type":"LONG_STOP","below":1.5,"clearAt":3,"durationS":9,"severity":"warning"}`,
		`{"type":"METRIC_THRESHOLD","metric":"t","below":0}`:             `{"type":"METRIC_THRESHOLD","metric":"t","below":0,"clearAt":0,"severity":"warning"}`,
		`{"type":"OVERSPEED","above":33.3}`:                              `{"type":"OVERSPEED","above":33.3,"clearAt":29.97,"severity":"warning"}`,
		`{"type":"LONG_STOP","durationS":9,"below":1e308}`:               "below",
		`{"type":"OVERSPEED"}`:                                           "above",
		`{"type":"OVERSPEED","above":0}`:                                 "above",
		`{"type":"OVERSPEED","above":9,"clearAt":-1}`:                    "clearAt",
		`{"type":"OVERSPEED","above":9,"metric":"rpm"}`:                  "metric",
		`{"type":"OVERSPEED","above":9,"deviceKinds":[]}`:                "deviceKinds",
		`{"type":"LONG_STOP"}`:                                           "durationS",
		`{"type":"LONG_STOP","durationS":9,"below":0}`:                   "below",
		`{"type":"LINK_LOST","durationS":9,"clearAt":1}`:                 "clearAt",
		`{"type":"METRIC_THRESHOLD","above":1}`:                          "metric",
		`{"type":"METRIC_THRESHOLD","metric":"t"}`:                       "above",
		`{"type":"METRIC_THRESHOLD","metric":"t","above":2,"below":1}`:   "above",
		`{"type":"METRIC_THRESHOLD","metric":"t","below":2,"clearAt":1}`: "clearAt",
	} {
		terms := events.RuleTerms{DeviceKinds: []events.DeviceClass{events.Vehicle}}
		if err := json.Unmarshal([]byte(given), &terms); err != nil {
			t.Fatal(err)
		}
		var got []byte
		e, err := new(domain.Rule).Create(terms)
		if refusal, refused := errors.AsType[*domain.Refusal](err); refused {
			got = []byte(refusal.Field)
		} else {
			got, _ = json.Marshal(e.(*events.RuleCreated).RuleCondition)
		}
		if string(got) != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}
