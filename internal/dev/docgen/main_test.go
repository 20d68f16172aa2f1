package main

import (
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestReferencesAreFresh(t *testing.T) {
	repository := os.DirFS("../../..")
	pages, err := generate(repository)
	if err != nil {
		t.Error(err)
	}
	for path, want := range pages {
		if got, _ := fs.ReadFile(repository, path); string(got) != want {
			t.Errorf("%s is stale: run make docs", path)
		}
	}
}

func TestCodeWithoutScenarioIsRefused(t *testing.T) {
	feature := &fstest.MapFile{Data: []byte("Feature: F\nScenario: S\nThen the diagnosis includes \"hairpin\"\n")}
	_, err := generate(fstest.MapFS{"scenarios/a.feature": feature, "features/a.feature": feature})
	if err == nil || !strings.Contains(err.Error(), "no scenario shows throttled") || strings.Contains(err.Error(), "hairpin") {
		t.Errorf("want throttled to lack a scenario and hairpin not to, got: %v", err)
	}
}
