package serve

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

// A transport reads once past the last byte, which can be after the response has begun.
func TestAWholeUploadStillEndsOnceItsResponseBegins(t *testing.T) {
	s := httptest.NewServer(timingUploads(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.(http.Flusher).Flush()
		n, err := r.Body.Read(make([]byte, 1))
		fmt.Fprint(w, n, err)
	}), time.Minute))
	defer s.Close()

	response, err := s.Client().Post(s.URL, "text/plain", strings.NewReader("whole"))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if got, err := io.ReadAll(response.Body); string(got) != "0 EOF" {
		t.Errorf("the last read gave %q (%v), want 0 EOF", got, err)
	}
}
