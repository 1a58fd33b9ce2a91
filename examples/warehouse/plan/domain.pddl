; A robot crosses the warehouse through its aisles, any of which may turn out to be blocked.
(define (domain warehouse)
  (:requirements :typing :durative-actions :negative-preconditions)
  (:types place)
  (:predicates (at ?p - place) (way ?from ?to - place) (blocked ?p - place))

  (:durative-action move
    :parameters (?from ?to - place)
    :duration (= ?duration 5)
    :condition (and (at start (at ?from)) (at start (way ?from ?to)) (at start (not (blocked ?to))))
    :effect (and (at start (not (at ?from))) (at end (at ?to)))))
