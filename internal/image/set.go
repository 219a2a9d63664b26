package image

// Set is the images of one pin, each with its tag and digest. They reach a
// destination together. The first is the track's own, and names the pin.
type Set []Ref

// For returns the set's image of a repository.
func (s Set) For(repository Repository) (Ref, bool) {
	for _, ref := range s {
		if ref.Repository == repository {
			return ref, true
		}
	}
	return Ref{}, false
}
