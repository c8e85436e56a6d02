package faults

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skyledger/skyledger/test/rig"
)

// postAcrossShutdown stops an API node while it waits for a request's body. The request must still be served.
func (l *load) postAcrossShutdown(t *testing.T, n *node) {
	points := []point{parkedPoint()}
	body, err := json.Marshal(points)
	must(t, err)
	l.ledger.notePoints(points, false)

	conn, err := new(net.Dialer).DialContext(patiently(t), "tcp", n.Addr)
	must(t, err)
	defer func() { must(t, conn.Close()) }()
	must(t, conn.SetDeadline(time.Now().Add(patience)))
	answers := bufio.NewReader(conn)
	exchange := func(text string, status int) {
		_, err := conn.Write([]byte(text))
		must(t, err)
		answer, err := http.ReadResponse(answers, nil)
		must(t, err)
		must(t, answer.Body.Close())
		must(t, expect(answer.StatusCode == status, "%s answered %s, want %d", n.name, answer.Status, status))
	}

	// The server says "continue" only once the handler reads.
	exchange(fmt.Sprintf("POST %s/telemetry HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\n"+
		"Content-Type: application/json\r\nContent-Length: %d\r\nExpect: 100-continue\r\n\r\n", api, n.Addr, l.admin, len(body)), http.StatusContinue)
	var stopping errgroup.Group
	stopping.Go(n.Stop)
	eventually(t, n.name+" stops listening", func() error { return expect(!rig.Listening(n.Addr)(), "it takes connections") })
	exchange(string(body), http.StatusAccepted)
	l.ledger.notePoints(points, true)
	must(t, stopping.Wait())
}
