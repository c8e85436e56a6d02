package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skyledger/skyledger/test/rig"
	"github.com/skyledger/skyledger/test/stack"
)

func program(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	binary, err := rig.Binary()
	must(t, err)
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Env = t.TempDir(), []string{}
	return cmd
}

func TestVersionAndCompletion(t *testing.T) {
	t.Parallel()
	said, err := program(t, "version").Output()
	must(t, err)
	same(t, "version's words", len(strings.Fields(string(said))), 4)

	complete := program(t)
	complete.Env = []string{"COMP_LINE=skyledger serve --silence-d"}
	said, err = complete.Output()
	must(t, err)
	same(t, "completions", strings.Fields(string(said)), list{"--silence-drone"})
}

func TestHTTPS(t *testing.T) {
	t.Parallel()
	certificate, key, err := stack.SelfSigned()
	must(t, err)
	pem := filepath.Join(t.TempDir(), "both.pem")
	must(t, os.WriteFile(pem, []byte(certificate+key), 0o600))
	if said, err := program(t, "serve", "--tls-cert", pem).CombinedOutput(); err == nil || !strings.Contains(string(said), "need each other") {
		t.Errorf("without a key: %v, %s", err, said)
	}

	address, err := rig.FreeAddr()
	must(t, err)
	phones, err := rig.FreeAddr()
	must(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(certificate))
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	ready := func(scheme string) bool {
		answer, err := client.Get(scheme + address + "/readyz")
		return err == nil && answer.Body.Close() == nil && answer.StatusCode == http.StatusOK
	}
	server, err := rig.StartProcess(patiently(t), program(t, "serve", "--listen", address, "--osmand", phones, "--tls-cert", pem, "--tls-key", pem),
		func() bool { return ready("https://") })
	must(t, err)
	same(t, "ready over plain HTTP", ready("http://"), false)
	answersPhones := func(scheme string) bool {
		answer, err := client.Get(scheme + phones + "/?id=nobody")
		return err == nil && answer.Body.Close() == nil && answer.StatusCode == http.StatusNotFound
	}
	same(t, "answers phones over HTTPS, and over plain HTTP", []bool{answersPhones("https://"), answersPhones("http://")}, []bool{true, false})
	client.CloseIdleConnections()
	must(t, server.Stop())
	same(t, "it prints an https link", strings.Contains(server.Output(), "https://"+address+"/setup"), true)
}
