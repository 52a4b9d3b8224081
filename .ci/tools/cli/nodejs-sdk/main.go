// Writes a package's Node.js SDK into a folder: nodejs-sdk FOLDER < schema.json
//
// `pulumi package add` asks the Node.js language host for this, and the tests have no such host. The generator is Pulumi's.
package main

import (
	"encoding/json"
	"log"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	var spec schema.PackageSpec
	must(json.NewDecoder(os.Stdin).Decode(&spec))
	loader := schema.NewNullLoader()
	bound, problems, err := schema.BindSpec(spec, loader, schema.ValidationOptions{})
	must(err)
	if problems.HasErrors() {
		log.Fatal(problems)
	}
	files, err := nodejs.GeneratePackage("nodejs-sdk", bound, nil, nil, true, nil)
	must(err)
	for name, content := range files {
		path := filepath.Join(os.Args[1], name)
		must(os.MkdirAll(filepath.Dir(path), 0o755))
		must(os.WriteFile(path, content, 0o644))
	}
}
