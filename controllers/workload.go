package controllers

import ctrl "sigs.k8s.io/controller-runtime"

func setupWorkloads(ctrl.Manager, *shared) error { return nil }
