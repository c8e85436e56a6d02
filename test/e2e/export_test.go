package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestTrackExport(t *testing.T) {
	t.Parallel()
	w := common.tenant(t, planless)
	w.drones("d1")
	// More than one read of the view holds, three to a time, with a corner at the 4,000th.
	const n = 8200
	points := make([]object, n)
	for i := range points {
		where := home.moved(float64(min(i, 4000))/1000, float64(max(i-4000, 0))/1000)
		points[i] = merge(w.report("d1", i/3-3000, where.fields()), object{"seq": i})
	}
	points[0] = merge(points[0], object{"alt": -1.5, "heights": object{"amsl": 20}, "airborne": false, "metrics": object{"备注": "=1+1", "rpm": 3}})
	w.send(points...)

	const track = "/devices/d1/track"
	same(t, "simplified", column[float64](t, w.list(track+"?maxPoints=3"), "seq"), []int{0, 4000, n - 1})
	for format, perPoint := range map[string]string{"geojson": "[113.", "gpx": "<trkpt", "kml": "\n113.", "csv": "\nd1,"} {
		for query, want := range map[string]int{"": n, "&maxPoints=50": 50, "&metric=rpm:4": 0} {
			file := w.get(track + "?format=" + format + query)
			same(t, file.request, list{file.Status, file.Header.Get("Content-Disposition"), strings.Count(string(file.Body), perPoint)},
				list{http.StatusOK, "attachment; filename=d1." + format, want})
		}
	}
	same(t, "CSV", string(w.get(track+"?format=csv&metric=rpm:3").Body), fmt.Sprintf(
		"\uFEFFdeviceId,ts,lng,lat,crs,alt,altRef,speed,heading,battery,odometerM,seq,heights.takeoff,heights.agl,heights.amsl,heights.wgs84,"+
			"attitude.yaw,attitude.pitch,attitude.roll,airborne,eventId,eventType,source,metrics.rpm,metrics.备注\r\n"+
			"d1,%s,113.9421,22.5403,wgs84,-1.5,takeoff,,,,,0,,,20,,,,,false,,,,3,'=1+1\r\n", w.at(-3000).Format(time.RFC3339)))

	w.get(track + "?format=gpx&crs=gcj02").blames("crs")
	w.get(track + "?maxPoints=1").blames("maxPoints")
	w.get(track + "?format=csv&cursor=" + field[string](t, w.read(track), "next")).blames("cursor")
	w.user("stranger", "pilot").get(track+"?format=kml").refused(http.StatusNotFound, "device_not_found")
}
