package phone

import (
	"fmt"
	"testing"
)

// BenchmarkRequest is the way from a request's bytes to its point.
func BenchmarkRequest(b *testing.B) {
	for name, body := range map[string]string{
		"osmand":    "timestamp=1903867200000&lat=22.5123456&lon=114.1234567&altitude=50.5&speed=19.44&bearing=90&batt=80",
		"owntracks": `{"_type":"location","tst":1903867200,"lat":22.5123456,"lon":114.1234567,"alt":50,"vel":36,"cog":90,"batt":80}`,
	} {
		request := fmt.Appendf(nil, "POST /?id=sim-000000-00001 HTTP/1.1\r\nHost: sky.example.com:5055\r\nContent-Type: text/plain\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
		b.Run(name, func(b *testing.B) {
			var r requests
			b.ReportAllocs()
			for b.Loop() {
				_, _, _ = r.split(request, false)
				_, err := readMessage(r.request, r.body.Bytes(), now)
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
