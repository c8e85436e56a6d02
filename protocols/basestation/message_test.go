package basestation

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skyledger/skyledger/events/point"
)

const noon = 1_800_000_000_000

// decode gives each line a second, and returns the last point of each aircraft.
func decode(feed string) map[string]string {
	var d Decoder
	last := map[string]string{}
	for i, line := range strings.Split(feed, "\n") {
		if address, p, positioned := d.Decode(line, noon+int64(i)*1000); positioned {
			p.Time, p.Stated, p.Flags, p.Protocol = 0, 0, 0, point.HTTP
			last[address] = strings.TrimPrefix(string(p.AppendFields([]byte("{"))), `{"ts":0,`)
		}
	}
	return last
}

func TestAnAircraftsMessagesAreGathered(t *testing.T) {
	got := decode("MSG,1,1,1,abc123,1,2030/05/01,12:00:00.000,2030/05/01,12:00:00.000,REGA1   ,,,,,,,,,,,0\r\n" +
		"MSG,4,1,1,ABC123,1,,,,,,,100,360,,,-64,,,,,0\r\n\r\nMSG,3,1,1,ABC123,1,,,,,,1000,,,47.1,8.2,,,0,0,0,0\r\n" +
		"MSG,3,1,1,~ABC123,1,,,,,,1000H,,,47.2,8.2,,,0,0,0,0\nMSG,3,1,1,ABC124,1,,,,,,1000,,,91,8.2,,,0,0,0,0\nMSG,3,1,1,<b>,1,,,,,,1000,,,47,8,,,0,0,0,0")
	want := map[string]string{
		"ABC123":  `"lng":8.2,"lat":47.1,"speed":51.44,"heading":0,"alt":304.8,"altRef":"amsl","metrics":{"callsign":"REGA1"}`,
		"XABC123": `"lng":8.2,"lat":47.2,"alt":304.8,"altRef":"wgs84"`,
	}
	if len(got) != 2 || got["ABC123"] != want["ABC123"] || got["XABC123"] != want["XABC123"] {
		t.Errorf("got %v", got)
	}
}

func TestARealFeed(t *testing.T) {
	feed, err := os.ReadFile(filepath.Join(os.Getenv("SKYLEDGER_TEST_SAMPLES"), "wire", "sbs.txt"))
	if err != nil {
		t.Skip("SKYLEDGER_TEST_SAMPLES is not set")
	}
	if got := decode(string(feed)); len(got) != 3 || !strings.Contains(got["4B1908"], `"lng":-118.25841,"lat":33.96666`) || !strings.Contains(got["4B1908"], `"alt":754.38`) {
		t.Errorf("got %v", got)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("MSG,3,1,1,ABC123,1,,,,,,1000,90,90,47.1,8.2,,7000,0,0,0,-1")
	f.Fuzz(func(t *testing.T, line string) {
		if _, p, positioned := new(Decoder).Decode(line, noon); positioned && (p.Get(point.Lat) > 90 || p.Get(point.HeightAMSL) > point.MaxHeightM) {
			t.Errorf("got %+v", p)
		}
	})
}
