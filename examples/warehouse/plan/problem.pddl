; The way through aisle1 is the shorter one.
(define (problem cross_the_hall)
  (:domain warehouse)
  (:objects dock aisle1 aisle2 aisle3 packing - place)
  (:init
    (at dock)
    (way dock aisle1) (way aisle1 packing)
    (way dock aisle2) (way aisle2 aisle3) (way aisle3 packing))
  (:goal (at packing)))
