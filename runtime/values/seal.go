package values

// Seal encrypts a credential that belongs to a setting of the server. No flow can read it.
// It is tied to its purpose, and to the scheme, host and port of the address that it is for.
func (v *Values) Seal(purpose, address, value string) []byte {
	return v.sealer.seal(purpose, secret{value: value, binding: Binding{Type: purpose, Destination: destination(address)}})
}

// Unseal gives what Seal was given. It gives nothing for another purpose or destination, or under another key.
func (v *Values) Unseal(purpose, address string, sealed []byte) string {
	opened, err := v.sealer.open(purpose, sealed)
	if err != nil || opened.binding.Destination != destination(address) {
		return ""
	}
	return opened.value
}
