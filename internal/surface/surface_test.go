package surface

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const promised = "testdata/api.txt"

var update = flag.Bool("update", false, "add the new names to "+promised)

func TestTheExportedNamesAreThoseThatArePromised(t *testing.T) {
	text, err := os.ReadFile(promised)
	if err != nil {
		t.Fatal(err)
	}
	want, got := slices.Collect(strings.Lines(string(text))), exported(t, os.DirFS("../.."))
	for _, line := range want {
		if !slices.Contains(got, line) {
			t.Errorf("promised, and gone or changed: %s", line)
		}
	}
	if *update && !t.Failed() {
		if err := os.WriteFile(promised, []byte(strings.Join(got, "")), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range got {
		if !slices.Contains(want, line) {
			t.Errorf("new; unexport it, or promise it with go test ./internal/surface -update: %s", line)
		}
	}
}

// exported returns a line for each name that another module can use.
func exported(t *testing.T, module fs.FS) (lines []string) {
	err := fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "internal" || entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		source, err := fs.ReadFile(module, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution)
		if err != nil || file.Name.Name == "main" {
			return err
		}
		folder := path.Join("lbsim", path.Dir(name))
		for _, d := range file.Decls {
			declared(d, func(name, kind string) {
				if !slices.ContainsFunc(strings.Split(name, "."), func(part string) bool { return !token.IsExported(part) }) {
					lines = append(lines, folder+" "+name+" "+kind+"\n")
				}
			})
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(lines)
	return lines
}

func declared(node ast.Node, add func(name, kind string)) {
	switch d := node.(type) {
	case *ast.FuncDecl:
		name := d.Name.Name
		if d.Recv != nil {
			name = strings.TrimPrefix(types.ExprString(d.Recv.List[0].Type), "*") + "." + name
		}
		add(name, "func"+typesOf(d.Type.Params)+typesOf(d.Type.Results))
	case *ast.GenDecl:
		for _, spec := range d.Specs {
			declared(spec, add)
			if values, ok := spec.(*ast.ValueSpec); ok {
				for _, name := range values.Names {
					add(name.Name, d.Tok.String())
				}
			}
		}
	case *ast.TypeSpec:
		kind, members := types.ExprString(d.Type), &ast.FieldList{}
		switch t := d.Type.(type) {
		case *ast.StructType:
			kind, members = "struct", t.Fields
		case *ast.InterfaceType:
			kind, members = "interface", t.Methods
		}
		add(d.Name.Name, "type "+kind)
		for _, member := range members.List {
			kind := types.ExprString(member.Type)
			if member.Names == nil {
				add(d.Name.Name+"."+kind[strings.LastIndexAny(kind, "*.")+1:], kind)
			}
			for _, name := range member.Names {
				add(d.Name.Name+"."+name.Name, kind)
			}
		}
	}
}

// typesOf leaves out the names of parameters, which are no promise.
func typesOf(list *ast.FieldList) string {
	if list == nil {
		return ""
	}
	var all []string
	for _, field := range list.List {
		all = append(all, slices.Repeat([]string{types.ExprString(field.Type)}, max(len(field.Names), 1))...)
	}
	return "(" + strings.Join(all, ", ") + ")"
}
