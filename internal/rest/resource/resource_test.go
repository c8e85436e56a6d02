package resource

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

// fill gives every exported field within v a value of its own that is not zero.
func fill(v reflect.Value, count *int) {
	*count++
	switch v.Interface().(type) {
	case time.Time:
		v.Set(reflect.ValueOf(time.Unix(int64(*count), 0).UTC()))
		return
	case json.RawMessage:
		v.SetBytes(fmt.Appendf(nil, "[%d]", *count))
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				fill(value, count)
			}
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), count)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), count)
	case reflect.Array:
		fill(v.Index(0), count)
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]int{"key": *count}))
	case reflect.String:
		v.SetString(strconv.Itoa(*count))
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(*count).Convert(v.Type()))
	}
}

// keepsEveryField fails if a conversion changes the JSON of a value whose fields are all set.
func keepsEveryField[A, B any](t *testing.T, convert func(A) B, exceptions ...func(*A)) {
	t.Helper()
	var from A
	fill(reflect.ValueOf(&from).Elem(), new(0))
	shown := from
	for _, hide := range exceptions {
		hide(&shown)
	}
	want, errWant := json.Marshal(shown)
	got, errGot := json.Marshal(convert(from))
	if err := errors.Join(errWant, errGot); err != nil {
		t.Fatal(err)
	} else if diff := cmp.Diff(asShown(t, want), asShown(t, got)); diff != "" {
		t.Errorf("%T: %s", from, diff)
	}
}

// The API names a group by its id, where the log has its path. It says what is on, where the log says what is off.
var shownNames = strings.NewReplacer(`"proximityOff":true`, `"proximity":false`,
	`"group":`, `"groupId":`, `"groups":`, `"groupIds":`, `"owner":`, `"ownerGroupId":`, `"parent":`, `"parentId":`)

// notShown matches the stored fields that only decisions read.
var notShown = regexp.MustCompile(`,"(issuedBy|suspendedIn)":"[0-9]+"`)

func asShown(t *testing.T, text []byte) (value any) {
	t.Helper()
	if err := json.Unmarshal([]byte(notShown.ReplaceAllString(shownNames.Replace(string(text)), "")), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// The compiler notices a new field only where a Go conversion is used. This test notices the others.
// A stored field that the API must not show needs an exception here.
func TestConversionsKeepEveryField(t *testing.T) {
	keepsEveryField(t, TenantOf)
	keepsEveryField(t, GroupOf)
	keepsEveryField(t, UserOf, func(u *domain.User) { u.SealedDetails = nil })
	keepsEveryField(t, identityProviderOf)
	keepsEveryField(t, DeviceOf)
	keepsEveryField(t, FenceOf)
	keepsEveryField(t, PlanOf, func(p *domain.Plan) {
		p.Change = new(*p.Change)
		p.Change.Group, p.Change.SeriesID, p.Change.Emergency = "", "", false // the plan itself shows these
	})
	keepsEveryField(t, ExplanationOf)
	keepsEveryField(t, RuleOf)
	keepsEveryField(t, AlertOf)
	keepsEveryField(t, WebhookOf)
	keepsEveryField(t, UndeliveredOf)

	keepsEveryField(t, DeviceProfile.Stored, func(p *DeviceProfile) { p.Identifiers.OsmAnd = domain.PhoneDigest(p.Identifiers.OsmAnd) })
	keepsEveryField(t, IdentityProvider.Stored)
	keepsEveryField(t, FenceTerms.Stored)
	keepsEveryField(t, Flight.Stored)
	keepsEveryField(t, RuleTerms.Stored)
}

func TestConcealingLeavesOutARivalsPlan(t *testing.T) {
	stored := domain.Plan{
		Approval: &domain.Approval{Clearance: events.Clearance{Displaced: []events.Displaced{{PlanID: "rival"}, {PlanID: "own"}}}},
		Setback:  &domain.Setback{Obstacle: events.Obstacle{Cause: events.HigherPriority, ID: "rival"}},
	}
	plan, alert := PlanOf(stored), AlertOf(domain.Alert{Evidence: events.Evidence{PlanID: "rival", PlanVersion: 2}})
	for _, shown := range []domain.Concealable{&plan, &alert} {
		shown.Conceal(domain.Hidden{Plan: func(id string) bool { return id == "rival" }})
	}
	if !slices.Equal(plan.Approval.Displaced, []Displaced{{PlanID: "own"}}) || plan.Setback.ID != "" || alert.Evidence != (Evidence{}) {
		t.Errorf("got %+v, %+v and %+v; want no trace of the rival", plan.Approval, plan.Setback, alert.Evidence)
	}
	if stored.Setback.ID != "rival" || len(stored.Approval.Displaced) != 2 {
		t.Errorf("the stored plan was changed to %+v and %+v", stored.Approval, stored.Setback)
	}
}
